# frozen_string_literal: true

module Torch
  # Gradients.
  module Autograd
    # Tensors record gradients themselves, so this only checks that it has one.
    module Variable
      def self.new(tensor, requires_grad: nil)
        raise ArgumentError, "Variable data has to be a tensor, but got #{tensor.class}" unless Torch.tensor?(tensor)

        requires_grad.nil? ? tensor : tensor.detach.requires_grad!(requires_grad)
      end
    end

    # A subclass defines `self.forward(ctx, *inputs)` and `self.backward(ctx, *gradients)`, and is
    # called with `apply`.
    class Function
      def self.apply(*inputs)
        Autograd.apply_function(*passes({}), Native::Values::Passing.new(inputs))
      end

      # Made apart from `apply`, whose tensors would otherwise live as long as the graph.
      def self.passes(attributes)
        %i[forward backward].map do |pass|
          ->(context, *given) { public_send(pass, context.torchc_remember(attributes), *given) }
        end
      end
      private_class_method :passes
    end

    # The `ctx` of a custom function. What the forward assigns to it, the backward can read.
    class FunctionContext < Handle
      def torchc_remember(attributes) = tap { @torchc_attributes = attributes }

      private

      def method_missing(name, *arguments, **keywords)
        return @torchc_attributes[name] if @torchc_attributes.key?(name)
        return super unless name.end_with?("=") && name != :materialize_grads=

        @torchc_attributes[name.name.chop.to_sym] = arguments.fetch(0)
      end

      def respond_to_missing?(name, all) = @torchc_attributes&.key?(name) || super
    end

    class << self
      def grad(outputs, inputs, grad_outputs = nil, **keywords)
        gradients = list(grad_outputs || keywords.delete(:grad_outputs))
        Native::GraphHook.pass([], keywords) { super(list(outputs), list(inputs), gradients, **keywords) }
      end

      def backward(tensors, grad_tensors = nil, **keywords)
        gradients = list(grad_tensors || keywords.delete(:grad_tensors))
        Native::GraphHook.pass([], keywords) { super(list(tensors), gradients, **keywords) }
      end

      private

      def list(tensors) = Torch.tensor?(tensors) ? [tensors] : tensors || []
    end
  end
end
