# frozen_string_literal: true

module Torch
  # An object that lives in the library, until the garbage collector takes this one. Everything
  # that the gem keeps in it starts with `torchc_`, which leaves all other names to subclasses.
  class Handle
    def self.torchc_wrap(context, id) = allocate.torchc_hold(id, context.detach(id))

    attr_reader :torchc_id

    # `owner` releases the handle when it is collected. Without one, a scope does.
    def torchc_hold(id, owner)
      @torchc_id = id
      @torchc_owner = owner
      self
    end

    # The blocks that the library may call on this object's behalf.
    def torchc_callbacks = @torchc_callbacks ||= {}

    # The same for all Ruby objects that stand for one object in the library.
    def torchc_identity = Native::Context.current.unguarded { |it| it.check(Native::C.identity(it.id, torchc_id)) }

    def eql?(other) = other.is_a?(Handle) && torchc_identity == other.torchc_identity
    alias == eql?

    def hash = torchc_identity.hash

    def inspect = "#<#{self.class}>"

    private

    # The library holds what a constructor was given, but only Ruby holds those objects' blocks.
    def torchc_constructed(arguments)
      @torchc_uses = arguments.flatten.grep(Handle).grep_v(Tensor)
    end
  end
end
