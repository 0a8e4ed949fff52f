# frozen_string_literal: true

module Torch
  module Native
    # Ruby data to and from the library's values. Call these inside Context#guard.
    module Values
      # Marks data that only passes through the library, on its way back to Ruby. Its Symbols, and
      # objects of any other class, arrive as they were.
      Passing = Struct.new(:data)
      # An Array that must arrive as a tuple.
      class Tuple < Array; end
      MAX_DEPTH = 200
      NAMED = { dtype: Enums::ScalarType, layout: Enums::Layout, memory_format: Enums::MemoryFormat }.freeze

      class << self
        # A temporary handle.
        def encode(context, data, depth = 0, passing: false)
          raise ArgumentError, "data nests at most #{MAX_DEPTH} deep" if depth > MAX_DEPTH

          case data
          when Passing then encode(context, data.data, depth, passing: true)
          when Array, Hash then context.temporary(collection(context, data, depth + 1, passing))
          else context.temporary(leaf(context, data, passing))
          end
        end

        def encode_result(context, data) = encode(context, data.is_a?(Array) ? Tuple.new(data) : data, passing: true)

        # Decodes a result, and releases it.
        def take(context, id) = id.zero? ? nil : decode(context, context.temporary(id))

        # The same for a list of tensors, in fewer calls.
        def take_tensors(context, id, light: false)
          return if id == 0

          count = length(context, context.temporary(id))
          ids = count > TensorInfo::BYTES / 8 ? FFI::MemoryPointer.new(:uint64, count) : context.scratch
          context.check(C.value_to_tensors(context.id, id, ids, count))
          ids.get_array_of_uint64(0, count).map! do |tensor|
            light ? context.light_tensor(tensor) : context.tensor(tensor)
          end
        end

        def decode(context, id)
          cell = context.cell(0)
          C.value_get_kind(context.id, id, cell) or context.check(false)
          case (kind = Enums::ValueKind.names[cell.read_int32])
          when :tensor then context.tensor(context.check(C.value_to_handle(context.id, id)))
          when :list, :tuple then items(context, id)
          when :dict then dictionary(context, id)
          when :object then object(context, id)
          when :string, :bytes, :device then text(context, id, kind)
          else atom(context, id, kind)
          end
        end

        private

        def collection(context, data, depth, passing)
          if data.instance_of?(Array) && data.all?(Tensor)
            return C.value_from_tensors(context.id, data.map(&:torchc_id).pack("Q*"), data.size)
          end

          lists = (data.is_a?(Hash) ? [data.keys, data.values] : [data]).flat_map do |items|
            [items.map { |item| encode(context, item, depth, passing:) }.pack("Q*"), items.size]
          end
          return counted(context, data, C.value_dict(context.id, *lists)) if data.is_a?(Hash)

          data.is_a?(Tuple) ? C.value_tuple(context.id, *lists) : C.value_list(context.id, *lists)
        end

        # Hash.new(0) stands for Python's Counter.
        def counted(context, hash, id)
          hash.default.eql?(0) ? C.value_to_counter(context.id, context.temporary(id)) : id
        end

        def leaf(context, data, passing)
          case data
          when Handle then C.value_from_handle(context.id, data.torchc_id)
          when Numeric, true, false then C.value_from_scalar(context.id, Lower.scalar(data))
          when nil then C.value_none(context.id)
          when String then string(context, data)
          when Device then C.value_from_device(context.id, data.to_s)
          else passing ? C.value_from_handle(context.id, Callbacks.create(context, data)) : symbol(context, data)
          end
        end

        def symbol(context, data)
          return string(context, data.name) if data.is_a?(Symbol)

          raise ArgumentError, "expected tensors, numbers, Strings, Arrays and Hashes, not #{data.class}"
        end

        def string(context, data)
          text = Lower.text(data)
          binary = text.encoding == Encoding::BINARY ? !text.ascii_only? : !text.valid_encoding?
          C.public_send(binary ? :value_from_bytes : :value_from_text, context.id, text, text.bytesize)
        end

        def length(context, id)
          cell = context.cell(0)
          context.check(C.value_length(context.id, id, cell))
          cell.read_int64
        end

        def items(context, id) = Array.new(length(context, id)) { part(context, C.value_at(context.id, id, _1)) }

        def dictionary(context, id)
          context.check(C.value_is_counter(context.id, id, context.cell(0)))
          hash = context.cell(0).read_uint8.zero? ? Dictionary.new : Hash.new(0)
          length(context, id).times do |place|
            item = part(context, C.value_at(context.id, id, place))
            hash[part(context, C.value_key_at(context.id, id, place))] = item
          end
          hash
        end

        def part(context, id)
          decode(context, id) unless context.check(id).zero?
        ensure
          C.release(id)
        end

        def object(context, id)
          type = take(context, C.value_type_name(context.id, id))
          handle = context.check(C.value_to_handle(context.id, id))
          return Callbacks.object(context, context.temporary(handle)) if type == "callback"

          Namespaces.handle_class(type).torchc_wrap(context, handle)
        end

        def text(context, id, kind)
          data = C.value_data(context.id, id, context.cell(0))
          context.check(!data.null?)
          bytes = data.read_bytes(context.cell(0).read_uint64)
          return bytes if kind == :bytes

          kind == :device ? Device.torchc_named(bytes) : bytes.force_encoding(Encoding::UTF_8)
        end

        def atom(context, id, kind)
          return if kind == :none

          cell = context.cell(0)
          context.check(C.public_send(NAMED.key?(kind) ? "value_to_#{kind}" : :value_to_scalar, context.id, id, cell))
          NAMED.key?(kind) ? NAMED[kind].names.fetch(cell.read_int32) : Lower.read_scalar(cell)
        end
      end
    end
  end
end
