# frozen_string_literal: true

require_relative "module/binding"
require_relative "module/overrides"
require_relative "module/tree"

module Torch
  module NN
    # A layer, a loss or a model. A subclass puts modules and Parameters in instance variables, and
    # defines `forward`.
    class Module < Handle
      # A capture need not watch a module that its step makes.
      def self.new(...)
        made = allocate
        Native::ModuleWatch.meet(made, made: true)
        made.__send__(:initialize, ...)
        made
      end

      def initialize
        super
        torchc_id
      end

      def call(*arguments, **keywords, &)
        return forward(*arguments, **keywords, &) unless @torchc_hooked

        torchc_call_hooked(arguments, keywords, &)
      end

      def to_proc = method(:call).to_proc

      def forward(*arguments, **keywords)
        torchc_members.push unless torchc_builtin?
        torchc_library.call_builtin(self, arguments, (keywords unless keywords.empty?))
      end

      # The block gets the module and its inputs, and may return other inputs.
      def register_forward_pre_hook(hook = nil, prepend: false, &block)
        torchc_hook(:register_forward_pre_hook, prepend) { |mod, inputs, _| (hook || block).call(mod, inputs) }
      end

      # The block gets the module, its inputs and its output, and may return another output.
      def register_forward_hook(hook = nil, prepend: false, &block)
        torchc_hook(:register_forward_hook, prepend) { |mod, inputs, _, out| (hook || block).call(mod, inputs, out) }
      end

      def training = torchc_library.is_training(self)
      alias training? training

      def train(mode = true) # rubocop:disable Style/OptionalBooleanParameter
        torchc_require_unfrozen
        torchc_members.push
        torchc_library.train(self, mode)
        @training = mode
        children.each { |child| child.train(mode) }
        self
      end

      def eval = train(false)

      def zero_grad(set_to_none: true) = tap { torchc_read(:zero_grad, set_to_none) }

      # Takes a device, a dtype, both, or a tensor that has them.
      def to(*targets, **keywords)
        torchc_members.each_in_tree { |members| members.owner.send(:torchc_require_unfrozen) }
        tap { torchc_change(:to, **Native.targets(targets), **keywords) }
      end

      def cpu = to("cpu")

      def cuda(device = "cuda") = to(device)

      def type(target) = target.is_a?(TensorType) ? to(target.device, target.dtype) : to(dtype: target)

      %i[float double half bfloat16].each { |dtype| define_method(dtype) { to(dtype:) } }

      def state_dict(keep_vars: false) = torchc_read(:state_dict, keep_vars)

      def load_state_dict(state = nil, strict: true, assign: false, **tensors)
        torchc_change(:load_state_dict, state || tensors, strict, assign)
      end

      def deep_dup = Native::Twin.of(self, torchc_read(:deep_copy))

      # Two Ruby objects cannot share one module, so a copy is always deep.
      def dup = deep_dup

      def clone(freeze: nil) = deep_dup.tap { |copy| copy.freeze if freeze.nil? ? frozen? : freeze }

      # Ruby's own state is then fixed; the tensors' elements are not.
      def freeze
        torchc_members.push unless frozen?
        torchc_builtin?
        torchc_callbacks
        super
      end

      def inspect
        modules.reject(&:torchc_builtin?).each { |mod| torchc_library.set_extra_repr(mod, mod.send(:extra_inspect)) }
        torchc_library.repr(self)
      end

      def to_s = inspect

      # What stands between the brackets. A subclass can override it.
      def extra_inspect
        torchc_library.set_extra_repr(self, nil)
        torchc_library.extra_repr(self)
      end

      private

      # Native::Twin starts from such a clone, for the sake of singleton methods.
      def initialize_clone(source, freeze: nil) = freeze == false ? self : super(source)

      # Native::Twin calls this on a finished copy, for a subclass's sake.
      def initialize_copy(source) = (super if torchc_members.equal?(source.torchc_members))

      def torchc_hook(registration, prepend, &)
        torchc_require_unfrozen
        hook = torchc_library.public_send(registration, self, prepend:, &)
        @torchc_hooked = true
        hook
      end

      # Only Ruby's own forward can use Symbols and other objects as they are.
      def torchc_inputs(*inputs)
        return inputs if torchc_builtin?

        [inputs.first, inputs.last.transform_keys(&:to_s)].map { |data| Native::Values::Passing.new(data) }
      end
    end
  end
end
