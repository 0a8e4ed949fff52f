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
        replace(options.transform_keys(&:to_sym))
      end

      def [](name)
        key?(name.to_sym) && !name.start_with?("param") ? @optimizer.get_option(name, @place) : super(name.to_sym)
      end

      def []=(name, value)
        @optimizer.set_option(name, value, @place)
        super(name.to_sym, value)
      end
      alias store []=

      def update(*others)
        others.each { |other| other.each { |name, value| self[name] = value } }
        self
      end
      alias merge! update

      # The options as they are now. Every copy is such a plain Hash, and leaves the optimizer alone.
      def to_h(&) = keys.to_h { |name| [name, self[name]] }.to_h(&)

      %i[dup clone merge hash inspect to_s to_json as_json pretty_print].each do |name|
        define_method(name) { |*given, **keywords, &block| to_h.public_send(name, *given, **keywords, &block) }
      end

      def ==(other) = other.is_a?(Hash) && to_h == other.to_h

      def eql?(other) = other.is_a?(Hash) && to_h.eql?(other.to_h)

      def encode_with(coder) = coder.represent_map(nil, to_h)

      def instance_variables = []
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

      # The copy steps the same parameters, with options and state of its own.
      def initialize_copy(source)
        name = Native.functions("optimizer").name(source)
        accepted = Native::Description.overloads("optim", name).first.fetch("arguments").map { _1["name"].to_sym }
        groups = source.param_groups.map { |group| { params: group[:params] } }
        made = Native::Namespaces.constructors.fetch(name).new(groups, **source.defaults.slice(*accepted))
        torchc_take(made.load_state_dict(source.state_dict))
        @torchc_callbacks = nil
        torchc_constructed([])
      end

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
