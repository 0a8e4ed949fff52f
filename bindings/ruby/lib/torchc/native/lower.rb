# frozen_string_literal: true

module Torch
  module Native
    # Ruby arguments in the forms that C takes.
    module Lower
      SCALAR = "l x4 q d d"
      BOOL, INT, UINT, FLOAT, COMPLEX = Enums::ScalarKind.codes.values_at(:bool, :int, :uint, :float, :complex)
      # Programs pass the same few numbers again and again, so their bytes are kept.
      SCALARS = {}.compare_by_identity
      INTS = {}.compare_by_identity
      MAX_KEPT = 4096
      REDUCTIONS = { "none" => 0, "mean" => 1, "sum" => 2 }.freeze

      @options = {}

      class << self
        def scalar(number) = SCALARS[number] || keep(SCALARS, number, packed_scalar(number))

        def int_pointer(number) = INTS[number] || keep(INTS, number, [int(number)].pack("q"))

        def read_scalar(cell)
          case cell.get_int32(0)
          when FLOAT then cell.get_float64(16)
          when INT then cell.get_int64(8)
          when BOOL then cell.get_int64(8) != 0
          when UINT then cell.get_uint64(8)
          else Complex(cell.get_float64(16), cell.get_float64(24))
          end
        end

        # Array#pack would silently drop the high bits.
        def int(number) = number.bit_length < 64 ? number : raise(RangeError, "#{number} does not fit in 64 bits")

        def text(value)
          text = value.to_s
          return text if text.encoding == Encoding::UTF_8 || text.ascii_only? || text.encoding == Encoding::BINARY

          text.encode(Encoding::UTF_8)
        end

        # An array of C strings, with their bytes after it in the same block.
        def texts(values)
          texts = values.map { |value| text(value) }
          raise ArgumentError, "string contains null byte" if texts.any? { |text| text.include?("\0") }

          offset = texts.size * FFI::Pointer.size
          block = FFI::MemoryPointer.new(offset + texts.sum { |text| text.bytesize + 1 })
          texts.each_with_index do |text, place|
            block.put_pointer(place * FFI::Pointer.size, block + offset).put_bytes(offset, text)
            offset += text.bytesize + 1
          end
          block
        end

        # There are few combinations, so each one's handle is made once.
        def options(dtype, device, layout, pin_memory, requires_grad)
          return 0 unless dtype || device || layout || pin_memory || requires_grad

          device = -device.to_s if device && !device.is_a?(Integer)
          key = [dtype, device, layout, pin_memory || false, requires_grad || false]
          (@options.dig(*key) || make_options(key)).torchc_id
        end

        def named_options(dtype: nil, device: nil, layout: nil, pin_memory: nil, requires_grad: nil)
          options(dtype, device, layout, pin_memory, requires_grad)
        end

        def spelling
          @spelling ||= Native.functions("spelling").new(
            assign: ": ", true_word: "true", false_word: "false", none_word: "nil", enum_prefix: ":", quote: '"',
            key_separator: " => ", tuples_as_lists: true
          )
          @spelling.torchc_id
        end

        private

        # Nested Hashes, since an Array is slow as a key.
        def make_options(key)
          made = Native.functions("options").new(*key)
          key[..-2].reduce(@options) { |level, part| level[part] ||= {} }[key.last] ||= made
        end

        def keep(kept, number, bytes)
          kept.clear if kept.size >= MAX_KEPT
          kept[number] = bytes.freeze
        end

        def packed_scalar(number)
          case number
          when Float then [FLOAT, 0, number, 0.0].pack(SCALAR)
          when Integer then integer_scalar(number)
          when true, false then [BOOL, number ? 1 : 0, 0.0, 0.0].pack(SCALAR)
          else [number.real? ? FLOAT : COMPLEX, 0, number.real.to_f, number.imag.to_f].pack(SCALAR)
          end
        end

        def integer_scalar(number)
          unsigned = number.positive? && number.bit_length == 64
          [unsigned ? UINT : INT, unsigned ? number : int(number), 0.0, 0.0].pack(SCALAR)
        end
      end
    end
  end
end
