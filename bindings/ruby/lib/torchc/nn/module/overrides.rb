# frozen_string_literal: true

module Torch
  module NN
    # How the library comes to run a module's own `forward` and `call`, however the module got them.
    class Module < Handle
      FORWARD = ->(mod, arguments, keywords) { mod.__send__(:torchc_answer, arguments, keywords) }
      OVERRIDES = %i[forward call].freeze
      private_constant :FORWARD, :OVERRIDES

      # A module's singleton class inherits these two.
      def self.include(*mixins) = super.tap { torchc_mixed(mixins) }

      def self.prepend(*mixins) = super.tap { torchc_mixed(mixins) }

      # Ruby 3.1 cannot name the object of a singleton class.
      def self.torchc_mixed(mixins)
        return if !singleton_class? || mixins.all?(Native::ModuleWatch::Cover)

        Native::Members::KNOWN.values.map(&:owner).grep(self) { |mod| mod.__send__(:torchc_gained, mixins) }
      end
      private_class_method :torchc_mixed

      def extend(*mixins) = super.tap { torchc_gained(mixins) }

      private

      def singleton_method_added(name) = super.tap { torchc_redefined([name]) }

      def singleton_method_removed(name) = super.tap { torchc_redefined([name]) }

      def torchc_gained(mixins)
        torchc_redefined(mixins.flat_map { |mixin| mixin.instance_methods + mixin.private_instance_methods })
      end

      # Ruby's forward may use any method. Setting it again tells captures of the change.
      def torchc_redefined(names)
        torchc_override if @torchc_id && (!torchc_builtin? || names.intersect?(OVERRIDES))
      end

      def torchc_override
        @torchc_builtin = false
        torchc_library.set_forward(self, FORWARD)
        Native::Scope.spare(self)
      end

      # The library runs the hooks, and then `torchc_answer`. Whichever side began, `call` and the hooks run once.
      def torchc_call_hooked(arguments, keywords, &)
        return forward(*arguments, **keywords, &) if torchc_passed?(:torchc_hooks_ran)

        torchc_passing(:torchc_call_ran) { torchc_library.call(self, *torchc_inputs(arguments, keywords)) }
      end

      def torchc_answer(arguments, keywords)
        keywords = keywords.transform_keys(&:to_sym)
        return forward(*arguments, **keywords) if torchc_passed?(:torchc_call_ran)

        torchc_passing(:torchc_hooks_ran) { call(*arguments, **keywords) }
      end

      def torchc_passing(stage)
        outer = Thread.current[stage]
        Thread.current[stage] = self
        yield
      ensure
        Thread.current[stage] = outer
      end

      # True only once, since a forward may call its module again.
      def torchc_passed?(stage) = equal?(Thread.current[stage]).tap { |passed| Thread.current[stage] = nil if passed }
    end
  end
end
