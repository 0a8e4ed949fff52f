# frozen_string_literal: true

module Torch
  module Native
    # The overloads of one name, compiled to a Ruby method that tries each in turn. What fits none
    # as it is goes to Fitting, which converts it or explains it.
    class Function
      attr_reader :name, :overloads

      def initialize(name, entries, form)
        @name = name
        @overloads = entries.map { |entry| Overload.new(entry, form) }
      end

      # In the source, `n` and `m` count the positional and the keyword arguments, and `u` the keywords used.
      def compiled
        @compiled ||= compile(<<~RUBY)
          def call(*a, **k, &block)
            #{enumerating}
            n = a.size
            m = k.size
            #{overloads.map { |overload| branch(overload) }.join("\n")}
            FUNCTION.refit(self, a, k, block)
          end
        RUBY
      end

      # A method of one argument, as `+` is, that skips the sorting of arguments.
      def compiled_binary
        branches = [shortcut, *overloads.filter_map { |overload| binary_branch(overload) }]
        compile("def call(other)\n#{branches.join("\n")}\nFUNCTION.refit(self, [other], {}, nil)\nend")
      end

      def refit(receiver, given, keywords, block)
        fittings = overloads.map { |overload| Fitting.new(overload, given, keywords, block) }
        fitting = fittings.find(&:fits?) || fitting_with_hash(given, keywords, block)
        return compiled.bind_call(receiver, *fitting.given, **fitting.keywords, &block) if fitting

        lines = fittings.map { |it| "  #{it.overload.signature(name)}\n    #{it.problem}" }
        raise ArgumentError, "the arguments fit no form of #{name}:\n#{lines.join("\n")}"
      end

      private

      def compile(source)
        scope = ::Module.new
        scope.const_set(:FUNCTION, self)
        scope.module_eval(source, "(torchc #{name})", 1)
        scope.instance_method(:call)
      end

      # Ruby takes a Hash without braces for keywords.
      def fitting_with_hash(given, keywords, block)
        return if keywords.empty?

        overloads.select { |overload| overload.positional[given.size]&.then { _1.type_name == "Value" } }
                 .map { |overload| Fitting.new(overload, [*given, keywords], {}, block) }.find(&:fits?)
      end

      # `tensor.sum { ... }` is Enumerable's.
      def enumerating
        return unless overloads.first.receiver&.type_name == "Tensor" && Enumerable.method_defined?(name)

        "return Enumerable.instance_method(:#{name}).bind_call(self, *a, &block) if block"
      end

      def branch(overload)
        tests = overload.arguments.map { |it| "(#{it.variable} = #{fetch(overload, it)}; #{it.test_source})" }
        tests.unshift("n <= #{overload.positional.size}") unless overload.spreads?
        tests.unshift("m <= #{overload.arguments.size}")
        tests << "#{overload.argument("out").variable}.size == #{overload.out_count}" if overload.out_count
        "u = 0\nif #{[*tests, "u == m"].join(" && ")}\n#{CallSource.new(overload)}\nend"
      end

      def fetch(overload, argument)
        default = argument.default_source
        default = "(block || #{default})" if argument.equal?(overload.arguments.find(&:callback?))
        key = argument.keyword.inspect
        named = "(u < m && ((given = k[#{key}]) || k.key?(#{key})) ? (u += 1; given) : #{default})"
        place = overload.positional.index(argument) or return named
        return "n > #{place} ? a[#{place}] : #{named}" unless overload.spreads?

        "n > 0 ? (n > 1 || Integer === a[0] ? a : a[0]) : #{named}"
      end

      # Tiny tensors have a form that keeps the GVL. If it fails, the operator then raises its error.
      def shortcut
        entry = Description.entry("tiny_#{overloads.first.entry["name"]}") or return
        <<~RUBY
          if Tensor === other
            c = Thread.current[:#{Context::KEY}] || Context.current
            r = C.#{C.attach(entry)}(c.id, @torchc_id, other.torchc_id)
            return c.light_tensor(r) unless r == 0
          end
        RUBY
      end

      def binary_branch(overload)
        other, *rest = overload.arguments
        return unless other && rest.all? { |argument| argument.default? && argument.type_name == "Scalar" }

        call = CallSource.new(overload, omitted: rest.map(&:name))
        "#{other.variable} = other\nif #{other.test_source}\n#{call}\nend"
      end
    end
  end
end
