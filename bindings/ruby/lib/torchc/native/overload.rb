# frozen_string_literal: true

module Torch
  module Native
    # One C function as Ruby sees it. The form is :function, :method (`self` is the receiver) or
    # :constructor (the receiver takes the result).
    class Overload
      OPTIONS = [%w[dtype ScalarType], %w[device Device], %w[layout Layout], %w[pin_memory bool],
                 %w[requires_grad bool]].map do |name, type|
        { "name" => name, "type" => type, "optional" => true, "keyword_only" => true, "default" => nil }
      end.freeze

      attr_reader :entry, :form, :receiver, :arguments, :positional, :lowered

      def initialize(entry, form)
        @entry = entry
        @form = form
        @arguments = []
        @outs = entry.fetch("arguments").select { |it| it["written"] && it["keyword_only"] }.map { |it| it["name"] }
        @variables = {}
        @lowered = entry.fetch("arguments").to_h { |declared| [declared["name"], add(declared)] }
        @receiver = @arguments.delete(argument("self")) if form == :method
        @positional = @arguments.reject(&:keyword_only?)
      end

      def argument(name) = arguments.find { |argument| argument.name == name }

      # The source of the Ruby object given for an argument of the schema.
      def variable(name) = @variables.fetch(name)

      # Whether its sizes can be given one by one, as in `zeros(2, 3)`.
      def spreads? = positional.size == 1 && positional.first.sizes?

      # How many tensors `out:` takes in an Array, if it takes one.
      def out_count = (@outs.size if @outs.size > 1)

      def signature(name)
        parts = arguments.map do |argument|
          default = argument.default.inspect if argument.default?
          next "#{argument.keyword}: #{argument.label}#{" = #{default}" if default}" if argument.keyword_only?

          "#{argument.label} #{argument.keyword}#{" = #{default}" if default}"
        end
        "#{name}(#{parts.join(", ")})"
      end

      private

      # Returns the source of its C arguments.
      def add(declared)
        return "Lower.spelling" if declared["type"] == "Spelling"
        return "Lower.options(#{OPTIONS.map { |it| declare(it).variable }.join(", ")})" if declared["type"] == "Options"
        return add_out(declared) if @outs.include?(declared["name"])

        declare(declared).tap { |argument| @variables[declared["name"]] = argument.variable }.lowered_source
      end

      def add_out(declared)
        out = argument("out") || declare(declared.merge("name" => "out", **(out_count ? { "list" => true } : {})))
        given = out_count ? "#{out.variable}[#{@outs.index(declared["name"])}]" : out.variable
        @variables[declared["name"]] = given
        out_count ? "#{given}.torchc_id" : out.lowered_source
      end

      def declare(declared)
        name = declared["name"]
        variable = form == :method && name == "self" ? "self" : "v#{@arguments.size}"
        name = "input" if name == "self" && entry["arguments"].none? { _1["name"] == "input" }
        declared = declared.merge("as" => Traits.value_type(entry, name)) if declared["type"] == "Value"
        Argument.new(declared, variable, name.to_sym).tap { |argument| @arguments << argument }
      end
    end
  end
end
