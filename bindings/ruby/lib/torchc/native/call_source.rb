# frozen_string_literal: true

module Torch
  module Native
    # The Ruby source that calls one overload, once its arguments are in their variables.
    class CallSource
      # `omitted` names arguments that are known to take their defaults.
      def initialize(overload, omitted: [])
        @overload = overload
        @entry = overload.entry
        @results = @entry.fetch("results")
        @written = @results.select { |result| result["delivery"] == "written" }
        @omitted = omitted
      end

      def to_s = "c = Thread.current[:#{Context::KEY}] || Context.current\n#{Traits.simple?(@entry) ? simple : guarded}"

      private

      def simple = "begin\n#{call}\nr = #{result}\ndone = true\nreturn r\nensure\nc.recover unless done\nend"

      def guarded
        body = "c.guard do\n#{call}\n#{result}\nend"
        lent = @overload.arguments.select { |argument| argument.type_name == "Module" }.map(&:variable)
        body = "Members.lend([#{lent.join(", ")}]) { #{body} }" unless lent.empty? || @entry["namespace"] == "module"
        "#{holder&.then { |source| "holder = #{source}\n" }}r = #{body}\n#{constructed}return r"
      end

      # A tensor's callbacks belong to the autograd graph, which can outlive any Ruby object.
      def holder
        return if @overload.arguments.none?(&:callback?)
        return "torchc_callbacks" if @overload.form == :constructor

        owner = @overload.receiver || @overload.argument("self")
        owner && owner.type_name != "Tensor" ? "#{owner.variable}.torchc_callbacks" : "nil"
      end

      def constructed
        "torchc_constructed([#{@overload.arguments.map(&:variable).join(", ")}])\n" if @overload.form == :constructor
      end

      def call
        call = "C.#{C.attach(@entry)}(#{["c.id", *lowered, *@written.each_index.map { "c.cell(#{_1})" }].join(", ")})"
        failed = @entry.dig("c", "returns") == "bool" ? "!#{call}" : "(r = #{call}) == 0"
        reads = @written.each_with_index.map do |result, place|
          "\nr#{place} = #{Type.of(result["as"]).source(:read, "c.cell(#{place})")}"
        end
        "nil while #{failed} && c.retry?(repeatable: #{Traits.repeatable?(@entry)})#{reads.join}"
      end

      def lowered = @overload.lowered.map { |name, source| @omitted.include?(name) ? "nil" : source }

      def result
        return "torchc_hold(r, c.detach(r))" if @overload.form == :constructor
        return @overload.form == :method ? "self" : "nil" if @results.empty?

        lifted = @results.map { |result| lift(result) }
        lifted.one? ? lifted.first : "[#{lifted.join(", ")}]"
      end

      def lift(result)
        return @overload.variable(result["parameter"]) if result["delivery"] == "in_place"

        place = @written.index { |written| written.equal?(result) }
        return "Values.take_tensors(c, r#{place})" if result["type"] == "Tensor" && result["list"]

        Type.of(result["as"]).source(:lift, "r#{place}")
      end
    end
  end
end
