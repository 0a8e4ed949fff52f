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

      def simple = "begin\nr = (#{body})\ndone = true\nreturn r\nensure\nc.recover unless done\nend"

      # Views and tiny tensors keep the GVL. If that call fails, the usual one then raises its error.
      def body
        usual = "nil while #{failed(C.attach(@entry), "c.id")} && " \
                "c.retry? { #{Repeatable.source(@overload)} }\n#{result(light: false)}"
        return usual unless @entry.key?("can_be_brief")

        quick = C.attach_brief(@entry)
        "if #{failed(quick, "c.if_brief")}\n#{usual}\nelse\n#{result(light: true)}\nend"
      end

      def guarded
        call = "c.guard do\n#{body}\nend"
        lent = @overload.arguments.select { |argument| argument.type_name == "Module" }.map(&:variable)
        call = "Members.lend([#{lent.join(", ")}]) { #{call} }" unless lent.empty? || @entry["namespace"] == "module"
        "#{holder&.then { |source| "holder = #{source}\n" }}r = #{call}\n#{constructed}return r"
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

      def failed(function, context)
        call = "C.#{function}(#{[context, *lowered, *@written.each_index.map { "c.cell(#{_1})" }].join(", ")})"
        @entry.dig("c", "returns") == "bool" ? "!#{call}" : "(r = #{call}) == 0"
      end

      def reads
        @written.each_with_index.map do |result, place|
          "r#{place} = #{Type.of(result["as"]).source(:read, "c.cell(#{place})")}\n"
        end.join
      end

      def lowered = @overload.lowered.map { |name, source| @omitted.include?(name) ? "nil" : source }

      # With `light`, its tensors are known to be views or small.
      def result(light:)
        return "torchc_hold(r, c.detach(r))" if @overload.form == :constructor
        return @overload.form == :method ? "self" : "nil" if @results.empty?

        lifted = @results.map { |result| lift(result, light) }
        reads + (lifted.one? ? lifted.first : "[#{lifted.join(", ")}]")
      end

      def lift(result, light)
        return @overload.variable(result["parameter"]) if result["delivery"] == "in_place"

        place = @written.index { |written| written.equal?(result) }
        return "Values.take_tensors(c, r#{place}, light: #{light})" if result["type"] == "Tensor" && result["list"]
        return "(c.light_tensor(r#{place}) unless r#{place} == 0)" if light && result["as"] == "Tensor"

        Type.of(result["as"]).source(:lift, "r#{place}")
      end
    end
  end
end
