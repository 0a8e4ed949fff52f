# frozen_string_literal: true

module Torch
  # Optimizers. Each of the library's is a subclass of Optimizer.
  module Optim
    # One group of an optimizer, with Symbol keys. It reads and writes the optimizer's own options.
    class ParamGroup < Hash
      def initialize(optimizer, place, options)
        super()
        @optimizer = optimizer
        @place = place
        merge!(options.transform_keys(&:to_sym))
      end

      def [](name)
        key?(name.to_sym) && !name.start_with?("param") ? @optimizer.get_option(name, @place) : super(name.to_sym)
      end

      def []=(name, value)
        @optimizer.set_option(name, value, @place)
        super(name.to_sym, value)
      end
    end

    # Updates parameters by their gradients.
    class Optimizer < Handle
      # With a closure, or a block, that computes the loss and its gradients; it returns that loss.
      def step(closure = nil, &block)
        return super(closure || block) if closure || block

        super()
        nil
      end

      def param_groups
        super.each_with_index.map do |options, place|
          options["params"] = options["params"].map { |tensor| NN::Parameter.torchc_adopt(tensor) }
          ParamGroup.new(self, place, options)
        end
      end

      def add_param_group(...) = super(...).tap { torchc_hold_parameters }

      def defaults = super.transform_keys(&:to_sym)

      private

      # A subclass may keep tensors of its own.
      def torchc_constructed(arguments)
        super
        Native::Scope.spare(self)
        torchc_hold_parameters
      end

      # Their hooks live only while Ruby has a way to them. In a Proc, scopes need not search them.
      def torchc_hold_parameters
        groups = param_groups
        @torchc_parameters = -> { groups }
      end
    end

    # Learning rate schedules.
    module LRScheduler
      # Sets an optimizer's learning rates as the epochs pass.
      class LRScheduler < Handle
        # The object that it was given, with its class.
        def optimizer = super.then { |found| @torchc_uses.find { |given| given == found } || found }
      end
    end
  end
end
