# frozen_string_literal: true

module Torch
  module Native
    # What one type of the schemas is in Ruby. `test`, `lower`, `pointer` and `lift` are Ruby source,
    # with `%v` for the value. `pack` is its directive in an array, and `read` reads it from a cell.
    Type = Struct.new(:label, :test, :lower, :pointer, :pack, :read, :lift, keyword_init: true) do
      def self.of(name) = (@all ||= {})[name] ||= new(lower: "%v", lift: "%v", **fields(name))

      def self.fields(name)
        type = Description::TYPES.fetch(name, {})
        return Type::SPECIAL.fetch(name) if Type::SPECIAL.key?(name)
        return Type::PLAIN.fetch(type.fetch("c_type")) if type["passing"] == "plain"

        type["passing"] == "enum" ? enum_fields(name, type) : handle_fields(Namespaces.handle_class(name))
      end

      def self.enum_fields(name, type)
        { label: type.fetch("c_type").delete_prefix("torchc_"), pack: "l", read: "%v.read_int32",
          test: "Enums::#{name}.pointers.key?(%v)", pointer: "Enums::#{name}.pointers[%v]",
          lower: "Enums::#{name}.codes[%v]", lift: "Enums::#{name}.names[%v]" }
      end

      def self.handle_fields(handle_class)
        { label: handle_class.name.split("::").last, test: "::#{handle_class} === %v", lower: "%v.torchc_id",
          pack: "Q", read: "%v.read_uint64", lift: "(::#{handle_class}.torchc_wrap(c, %v) unless %v == 0)" }
      end

      def source(field, value) = self[field].gsub("%v") { value }
    end

    Type::PLAIN = {
      "bool" => { label: "bool", test: "(true == %v || false == %v)", pack: "C", read: "%v.read_uint8 != 0" },
      "int64_t" => { label: "Integer", test: "Integer === %v", pack: "q", read: "%v.read_int64",
                     pointer: "(Lower::INTS[%v] || Lower.int_pointer(%v))" },
      "double" => { label: "Float", test: "(Float === %v || Integer === %v)", pack: "d", read: "%v.read_double" }
    }.freeze

    Type::SPECIAL = {
      "Tensor" => { label: "Tensor", test: "Tensor === %v", lower: "%v.torchc_id", pack: "Q",
                    read: "%v.read_uint64", lift: "c.tensor(%v)" },
      "Scalar" => { label: "Numeric", test: "(Numeric === %v || true == %v || false == %v)",
                    lower: "(Lower::SCALARS[%v] || Lower.scalar(%v))", read: "Lower.read_scalar(%v)" },
      "str" => { label: "String", test: "(String === %v || Symbol === %v)", lower: "Lower.text(%v)" },
      "Device" => { label: "Device", test: "(String === %v || Device === %v || Symbol === %v)", lower: "%v.to_s" },
      **{ "Value" => :DATA, "Saved" => :SAVED, "Settings" => :SETTINGS }.transform_values do |encoder|
        { label: "data", test: "ABSENT != %v", lower: "Encoder::#{encoder}.encode(c, %v)", pack: "Q",
          read: "%v.read_uint64", lift: "Values.take(c, %v)" }
      end,
      "Callback" => { label: "Proc", test: "%v.respond_to?(:call)", lower: "Callbacks.create(c, %v, holder)",
                      pack: "Q" },
      "Reduction" => { label: '"none" | "mean" | "sum"', lower: "Lower::REDUCTIONS[%v.to_s]",
                       test: "((String === %v || Symbol === %v) && Lower::REDUCTIONS.key?(%v.to_s))" }
    }.freeze
  end
end
