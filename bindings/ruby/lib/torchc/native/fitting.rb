# frozen_string_literal: true

module Torch
  module Native
    # Tries to convert a call's arguments to fit one overload, as Python would. If it cannot,
    # `problem` says which argument is wrong.
    class Fitting
      NUMBERS_AS_TENSORS = /\A(add|sub|subtract|mul|multiply|div|divide|true_divide|floor_divide|copy)_?\z/
      MAX_SHOWN = 40

      attr_reader :overload, :given, :keywords, :problem

      def initialize(overload, given, keywords, block)
        @overload = overload
        @given = gathered(given)
        @keywords = keywords.dup
        @keywords.delete(:out) if @keywords.key?(:out) && @keywords[:out].nil?
        @block = block
        @problem = shape_problem || overload.arguments.lazy.filter_map { |argument| fit(argument) }.first || out_problem
      end

      def fits? = problem.nil?

      private

      # Sizes, and a last list of tensors or modules, can be spread.
      def gathered(given)
        place = overload.positional.size - 1
        last = overload.positional.last
        spread = overload.spreads? || (last&.list? && last.type.pack == "Q")
        spread && item?(given[place], last) ? [*given.first(place), given.drop(place)] : given.dup
      end

      def item?(value, argument)
        value.is_a?(Tensor) && argument.sizes? ? value.dim.zero? : (value in Handle | Numeric)
      end

      def shape_problem
        limit = overload.positional.size
        return "takes at most #{limit} positional argument#{"s" if limit != 1}, not #{given.size}" if given.size > limit

        unknown = keywords.keys - overload.arguments.map(&:keyword)
        return "has no keyword #{unknown.first.inspect}" unless unknown.empty?

        twice = overload.positional.first(given.size).find { |argument| keywords.key?(argument.keyword) }
        "#{twice.keyword} is given twice" if twice
      end

      def out_problem
        count = overload.out_count
        "out must hold #{count} tensors" if count && keywords[:out].size != count
      end

      # Returns the problem, if there is one.
      def fit(argument)
        place = overload.positional.index(argument)
        holder, key = place && place < given.size ? [given, place] : [keywords, argument.keyword]
        return missing(argument) if holder.equal?(keywords) && !keywords.key?(key)

        value = holder[key]
        return if argument.accepts?(value) || argument.accepts?(holder[key] = converted(argument, value))

        "#{argument.keyword} must be #{argument.label}, not #{shown(value)}"
      end

      def missing(argument)
        return if argument.default? || (@block && argument.equal?(overload.arguments.find(&:callback?)))

        "#{argument.keyword} is missing"
      end

      def converted(argument, value)
        return converted_item(argument, value) unless argument.list?
        return value.to_a.map { |item| converted_item(argument, item) } if list?(argument, value)

        converted_item(argument, value)
      end

      def list?(argument, value)
        value.is_a?(Tensor) ? argument.sizes? && value.dim == 1 : value.is_a?(Enumerable) && !value.is_a?(Hash)
      end

      def converted_item(argument, value)
        case argument.type.label
        when "Tensor" then number_as_tensor(value)
        when "Integer", "Numeric" then number(value)
        when "Float" then number(value).then { |number| number.is_a?(Numeric) && number.real? ? number.to_f : number }
        when "String" then value.respond_to?(:to_path) ? value.to_path : value
        when "Device" then value.is_a?(Integer) ? "cuda:#{value}" : value
        when "Module" then NN::Lambda.of(value)
        else enum(argument, value)
        end
      end

      def enum(argument, value) = value.is_a?(String) && argument.type.pack == "l" ? value.to_sym : value

      def number_as_tensor(value)
        allowed = overload.entry["namespace"] == "aten" && NUMBERS_AS_TENSORS.match?(overload.entry["name"])
        allowed && (value in Numeric | true | false) ? Tensor.from_number(value) : value
      end

      # Reading a tensor that records gradients as a number would cut it from the graph.
      def number(value) = value.is_a?(Tensor) && value.dim.zero? && !value.requires_grad ? value.item : value

      def shown(value)
        case value
        when nil, true, false, Symbol then value.inspect
        when Numeric, String then "the #{value.class} #{value.inspect[0, MAX_SHOWN]}"
        when Array then "Array<#{value.map(&:class).uniq.join(" | ")}>"
        else value.class.to_s
        end
      end
    end
  end
end
