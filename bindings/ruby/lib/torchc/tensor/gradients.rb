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

    def register_hook(hook = nil, &block) = super(torchc_hook(hook || block))

    def register_post_accumulate_grad_hook(hook = nil, &block) = super(torchc_hook(hook || block))

    attr_writer :torchc_graph

    private

    def torchc_hook(hook) = hook.respond_to?(:call) ? Native::GraphHook.new(hook, self) : hook
  end
end
