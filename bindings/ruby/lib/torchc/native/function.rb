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
        @keywords = Keywords.new(@overloads)
      end

      def compiled
        @compiled ||= compile(<<~RUBY)
          def call(*a, #{@keywords.parameters}, &block)
            #{enumerating}
            n = a.size
            if #{@keywords.read}
              #{overloads.map { |overload| branch(overload) }.join("\n")}
            end
            FUNCTION.refit(self, a, #{@keywords.given}, block)
          end
        RUBY
      end

      # A method of one argument, as `+` is, that skips the sorting of arguments.
      def compiled_binary
        branches = overloads.filter_map { |overload| binary_branch(overload) }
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
        tests.unshift(*@keywords.only(overload.arguments.map(&:keyword)))
        tests.unshift(overload.spreads? ? "true" : "n <= #{overload.positional.size}")
        tests << "#{overload.argument("out").variable}.size == #{overload.out_count}" if overload.out_count
        "if #{tests.join(" && ")}\n#{CallSource.new(overload)}\nend"
      end

      # An argument that is given twice is ABSENT, which passes no test.
      def fetch(overload, argument)
        default = argument.default_source
        default = "(block || #{default})" if argument.equal?(overload.arguments.find(&:callback?))
        unset = @keywords.unset(argument.keyword)
        named = @keywords.variable(argument.keyword)
        place = overload.positional.index(argument) or return "#{unset} ? #{default} : #{named}"
        placed = overload.spreads? ? "(n > 1 || Integer === a[0] ? a : a[0])" : "a[#{place}]"
        "#{unset} ? (n > #{place} ? #{placed} : #{default}) : (n > #{place} ? ABSENT : #{named})"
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
