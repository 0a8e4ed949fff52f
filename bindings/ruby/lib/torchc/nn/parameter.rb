# frozen_string_literal: true

module Torch
  module NN
    # A tensor that a module trains. No scope frees one.
    class Parameter < Tensor
      def self.new(data = nil, requires_grad: true)
        torchc_adopt(Native.functions("nn").Parameter(data || Torch.empty(0), requires_grad))
      end

      # The same tensor, as a Parameter.
      def self.torchc_adopt(tensor)
        Native::Context.current.guard { |it| torchc_wrap(it, it.check(Native::C.duplicate(it.id, tensor.torchc_id))) }
      end

      def dup = self.class.new(super, requires_grad:)

      def inspect = "Parameter containing:\n#{super}"
    end
  end
end
