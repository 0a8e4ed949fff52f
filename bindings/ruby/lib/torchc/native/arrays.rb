# frozen_string_literal: true

module Torch
  module Native
    # Moves nested Arrays and binary Strings in and out of tensors, a row at a time. What is not
    # plain goes through the library's values, which also explain ragged input.
    module Arrays
      MAX_RANK = 64
      # Converting to these would wrap around, where the library's values raise an error.
      EXACT_DTYPES = /\Au?int(8|16|32)\z|\Auint64\z/
      READERS = { float64: :get_array_of_float64, float32: :get_array_of_float32, int64: :get_array_of_int64,
                  uint64: :get_array_of_uint64, bool: :get_array_of_uint8 }.freeze
      SIZES = { bool: 1, float32: 4 }.freeze

      class << self
        def to_tensor(data, dtype: nil, **options)
          dtype &&= Enums::ScalarType.then { |enum| enum.names.fetch(enum.codes[dtype], dtype) }
          shape, rows = rows_of(data)
          held = rows && held_dtype(rows, dtype) or return Tensor.from_value(data, dtype:, **options)

          dtype ||= held == :float64 ? Torch.default_dtype : held
          memory = write(rows, shape.last, held)
          from_memory(memory, memory.size, held, shape, dtype:, **options)
        ensure
          memory&.free
        end

        def to_array(tensor)
          shape = tensor.shape
          held = readable_dtype(tensor)
          return tensor.to_value if !held || shape.include?(0)

          memory = FFI::MemoryPointer.new(SIZES.fetch(held, 8), shape.reduce(1, :*), false)
          read(tensor, held, memory, memory.size)
          rows = read_rows(memory, held, shape)
          return rows.first if shape.size < 2

          shape[1...-1].reverse.reduce(rows) { |items, size| items.each_slice(size).to_a }
        ensure
          memory&.free
        end

        def from_binary(bytes, held, shape, **options) = from_memory(bytes, bytes.bytesize, held, shape, **options)

        def to_binary(tensor)
          bytes = "\0".b * (tensor.numel * tensor.element_size)
          bytes.setbyte(0, 0) unless bytes.empty? # Unshares it.
          read(tensor, tensor.dtype, bytes, bytes.bytesize)
          bytes
        end

        private

        # The shape and the innermost Arrays; nil unless `data` is rectangular and not empty.
        def rows_of(data)
          shape = implied_shape(data)
          return if shape.empty? || shape.size > MAX_RANK || shape.last.zero?

          rows = shape.reduce(nil) do |outer, size|
            level = outer ? outer.flatten(1) : [data]
            return nil unless level.all? { |row| row.is_a?(Array) && row.size == size }

            level
          end
          [shape, rows]
        end

        # By the first item at each depth. It stops early for an Array that holds itself.
        def implied_shape(data)
          shape = []
          while data.is_a?(Array) && shape.size <= MAX_RANK
            shape << data.size
            data = data.first
          end
          shape
        end

        # A sum finds the widest class of number several times faster than a test of each item.
        def held_dtype(rows, dtype)
          first = rows.first.first
          return (:bool if rows.all? { |row| (row - [true, false]).empty? }) if first in true | false

          case first.is_a?(Numeric) && rows.sum(&:sum)
          when Float then :float64 unless dtype&.match?(/int/)
          when Integer then :int64 if fits?(rows, dtype)
          end
        rescue TypeError, Error
          nil
        end

        def fits?(rows, dtype)
          bits = dtype&.match?(EXACT_DTYPES) ? dtype[/\d+/].to_i : 64
          least = dtype&.start_with?("u") ? 0 : -(1 << (bits - 1))
          most = [least + (1 << bits), 1 << 63].min
          rows.all? { |row| row.min >= least && row.max < most }
        end

        def write(rows, width, held)
          rows = rows.map { |row| row.map { |flag| flag ? 1 : 0 } } if held == :bool
          element = held == :bool ? :uint8 : held
          row_bytes = width * SIZES.fetch(held, 8)
          memory = FFI::MemoryPointer.new(row_bytes, rows.size, false)
          writer = :"put_array_of_#{element}"
          rows.each_with_index { |row, place| memory.public_send(writer, place * row_bytes, row) }
          memory
        end

        def readable_dtype(tensor)
          dtype = tensor.dtype
          return dtype if READERS.key?(dtype)
          return :float32 if tensor.floating_point?

          :int64 if dtype.match?(EXACT_DTYPES)
        end

        def read_rows(memory, held, shape)
          width = shape.last || 1
          row_bytes = width * memory.type_size
          rows = Array.new(memory.size / row_bytes) do |place|
            memory.public_send(READERS[held], place * row_bytes, width)
          end
          held == :bool ? rows.each { |row| row.map!(&:positive?) } : rows
        end

        def read(tensor, dtype, memory, size)
          Context.current.unguarded do |context|
            context.attempt do
              C.tensor_read(context.id, tensor.torchc_id, Enums::ScalarType.codes[dtype], memory, size)
            end
          end
        end

        def from_memory(memory, size, held, shape, **options)
          handle = Lower.named_options(**options)
          code = Enums::ScalarType.codes.fetch(held)
          sizes = shape.pack("q*")
          Context.current.unguarded do |it|
            it.tensor(it.attempt { C.tensor_from_memory(it.id, memory, size, code, sizes, shape.size, handle) })
          end
        end
      end
    end
  end
end
