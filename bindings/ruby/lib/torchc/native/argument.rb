# frozen_string_literal: true

module Torch
  module Native
    # Stands for a required argument that was not given.
    ABSENT = Object.new.freeze

    # One argument of an overload: the source that tests it and passes it to C.
    class Argument
      attr_reader :name, :type_name, :variable, :type, :keyword

      def initialize(declared, variable, keyword)
        @declared = declared
        @variable = variable
        @keyword = keyword
        @name = declared.fetch("name")
        @type_name = @name == "reduction" && declared["type"] == "int" ? "Reduction" : declared.fetch("type")
        @type = Type.of(declared.fetch("as", @type_name))
      end

      def keyword_only? = @declared.key?("keyword_only")
      def list? = @declared.key?("list")
      def optional? = @declared.key?("optional")
      def default? = @declared.key?("default")
      def callback? = type_name == "Callback"
      def sizes? = list? && type.label == "Integer"

      # Whether one item can stand for the list.
      def fills? = @declared.key?("size")

      def default
        value = @declared["default"]
        return Lower::REDUCTIONS.key(value) if type_name == "Reduction"
        return value if !value.is_a?(String) || %w[str Device].include?(type_name)

        { "inf" => Float::INFINITY, "-inf" => -Float::INFINITY }.fetch(value) { value.to_sym }
      end

      def default_source = default? ? default.inspect.sub(/\A(-?)Infinity/, '\1Float::INFINITY') : "ABSENT"

      def test_source
        test = list? ? list_test : type.source(:test, variable)
        optional? ? "(#{variable}.nil? || #{test})" : test
      end

      def accepts?(value)
        @test ||= instance_eval("->(#{variable}) { #{test_source} }", __FILE__, __LINE__) # ->(v1) { Tensor === v1 }
        @test.call(value)
      end

      # Its C arguments.
      def lowered_source
        return list_source if list?

        lowered = variable == "self" && type_name == "Tensor" ? "@torchc_id" : type.source(:lower, variable)
        return lowered unless optional?
        return "(#{variable}.nil? ? 0 : #{lowered})" if type.pack == "Q"

        "(#{variable}.nil? ? nil : #{type.pack ? single_pointer : lowered})"
      end

      def label
        item = "#{type.label}#{"?" if @declared["optional_elements"]}"
        text = list? ? "#{"#{item} | " if fills?}Array<#{item}>" : item
        optional? ? "#{text}?" : text
      end

      private

      def list_test
        item = "#{"nil == item || " if @declared["optional_elements"]}#{type.source(:test, "item")}"
        # A pattern spares a block for each item.
        all = item[/\A([\w:]+) === item\z/, 1]&.then { "all?(#{_1})" } || "all? { |item| #{item} }"
        list = "(Array === #{variable} && #{variable}.#{all})"
        fills? ? "(#{type.source(:test, variable)} || #{list})" : list
      end

      # `l` is the length.
      def list_source
        pointer = "(l = #{variable}.size; #{list_pointer(variable)})"
        pointer = "(Array === #{variable} ? #{pointer} : (l = 1; #{single_pointer}))" if fills?
        pointer = "(#{variable}.nil? ? (l = -2; nil) : #{pointer})" if optional?
        fills? && sizes? ? "(l = 1; Lower::INTS[#{variable}] || #{pointer}), l" : "#{pointer}, l"
      end

      def single_pointer
        return type.source(:pointer, variable) if type.pointer

        type.pack ? "[#{packed_item(variable)}].pack('#{type.pack}')" : list_pointer("[#{variable}]")
      end

      def list_pointer(items)
        return "Lower.texts(#{items})" if %w[str Device].include?(type_name)

        mapped = "#{items}.map { |item| #{if @declared["optional_elements"]
                                            "nil == item ? 0 : "
                                          end}#{packed_item("item")} }"
        type.pack ? "#{mapped}.pack('#{type.pack}*')" : "#{mapped}.join"
      end

      def packed_item(value)
        { "C" => "(#{value} ? 1 : 0)", "q" => "Lower.int(#{value})" }.fetch(type.pack) { type.source(:lower, value) }
      end
    end
  end
end
