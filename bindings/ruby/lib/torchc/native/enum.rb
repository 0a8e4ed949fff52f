# frozen_string_literal: true

module Torch
  module Native
    # An enum of the library's, as Symbols.
    class Enum
      ALIASES = {
        "ScalarType" => { float: :float32, double: :float64, half: :float16, short: :int16, int: :int32,
                          long: :int64, chalf: :complex32, cfloat: :complex64, cdouble: :complex128,
                          complex_half: :complex32, complex_float: :complex64, complex_double: :complex128 },
        "Layout" => { sparse: :sparse_coo },
        "MemoryFormat" => { contiguous_format: :contiguous, preserve_format: :preserve }
      }.freeze

      # `pointers` has the codes as bytes.
      attr_reader :codes, :names, :pointers

      def initialize(type)
        codes = type.fetch("values").transform_keys(&:to_sym)
        @names = codes.invert.transform_values { |name| name == :sparse_coo ? :sparse : name }.freeze
        @codes = codes.merge(ALIASES.fetch(type.fetch("name"), {}).transform_values(&codes)).freeze
        @pointers = @codes.transform_values { |code| [code].pack("l").freeze }.compare_by_identity.freeze
      end
    end

    # Each enum under its name in the schemas.
    module Enums
      Description::TYPES.each { |name, type| const_set(name, Enum.new(type)) if type["passing"] == "enum" }
    end
  end
end
