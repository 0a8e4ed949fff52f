# frozen_string_literal: true

module Torch
  module Native
    # Releases a handle when it is collected. Ruby calls the library directly as it frees a Pointer,
    # for a third of what a Ruby finalizer costs.
    #
    # Whatever holds a handle's number also holds an Owner, which Ractors refuse to share, copy or move.
    class Owner < Fiddle::Pointer
      RELEASE = Library.function("torchc_release").address
      # Stands in where a scope or a batch releases the handle.
      NONE = new(0)

      # A Pointer would read the handle's number as an address.
      def to_s = "an object of torchc's"
      alias inspect to_s

      private

      def initialize_copy(_source) = raise(TypeError, "#{self} cannot be copied")
    end
  end
end
