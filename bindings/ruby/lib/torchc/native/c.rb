# frozen_string_literal: true

module Torch
  module Native
    # The C functions, without their prefix. Each is attached when it is first called.
    module C
      NUMBERS = Description::TYPES.values.filter_map do |type|
        ffi_type = { "handle" => :uint64, "enum" => :int32 }[type["passing"]]
        [type["c_type"], ffi_type] if ffi_type
      end.to_h.merge("void" => :void, "bool" => :bool, "int64_t" => :int64, "uint64_t" => :uint64,
                     "size_t" => :size_t, "double" => :double).freeze

      class << self
        # Returns the name of the method.
        def attach(entry, name = entry.fetch("symbol").delete_prefix("torchc_"), quick: Traits.quick?(entry))
          return name if singleton_class.method_defined?(name, false)

          signature = entry.fetch("c")
          parameters = signature.fetch("parameters").map { |it| ffi_type(it["type"], binary: it["name"] == "data") }
          returns = ffi_type(signature.fetch("returns"), binary: name == "value_data")
          address = Library.function(entry.fetch("symbol"))
          FFI::Function.new(returns, parameters, address, blocking: !quick).attach(self, name)
          name
        end

        # The form to call with Context#if_brief.
        def attach_brief(entry)
          attach(entry, "#{entry.fetch("symbol").delete_prefix("torchc_")}_if_brief", quick: true)
        end

        private

        def ffi_type(c_type, binary:) = c_type == "const char*" && !binary ? :string : NUMBERS.fetch(c_type, :pointer)

        def method_missing(name, *arguments)
          entry = Description.entry(name.to_s)
          entry ? public_send(attach(entry), *arguments) : super
        end

        def respond_to_missing?(name, _private) = !Description.entry(name.to_s).nil?
      end
    end
  end
end
