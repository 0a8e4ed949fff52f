# frozen_string_literal: true

module Torch
  # A tensor's part in autograd.
  class Tensor < Handle
    def requires_grad=(flag)
      requires_grad!(flag)
    end

    def grad=(gradient)
      super
    rescue Error::Handle
      raise
    rescue Error => e
      raise ArgumentError, e.message
    end

    # The name of the function that made it; nil for a leaf.
    def grad_fn = grad_fn_name

    def backward(*arguments, **keywords)
      Native::GraphHook.pass(arguments, keywords) { super(*arguments, **keywords) }
      nil
    end

    def register_hook(hook = nil, &block)
      hook ||= block
      super(leaf? || !hook ? hook : Native::GraphHook.new(hook, torchc_callbacks))
    end
  end
end
