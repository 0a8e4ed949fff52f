# frozen_string_literal: true

module Torch
  module Native
    # An Array that knows what it was in Python.
    class List < Array
      def encode_with(coder) = coder.represent_seq(nil, self)
    end

    # A String that does, when it is all that a file holds.
    class Text < String
      def encode_with(coder) = coder.represent_object(nil, String.new(self))
    end
  end

  # An Array that is a tuple in Python: `Torch::Tuple[0.9, 0.999]`.
  class Tuple < Native::List; end
end
