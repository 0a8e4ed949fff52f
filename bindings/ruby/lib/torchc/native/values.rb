# frozen_string_literal: true

module Torch
  module Native
    # The library's values as Ruby data; Encoder goes the other way. Call these inside Context#guard.
    module Values
      # Marks data that only passes through the library, on its way back to Ruby. Its Symbols, and
      # objects of any other class, arrive as they were.
      Passing = Struct.new(:data)
      NAMED = { dtype: Enums::ScalarType, layout: Enums::Layout, memory_format: Enums::MemoryFormat }.freeze

      class << self
        def encode_result(context, data) = Encoder::PASSING.encode(context, data.is_a?(Array) ? Tuple.new(data) : data)

        # Decodes a result, and releases it.
        def take(context, id)
          return if id == 0

          decode(context, context.temporary(id)) do |data, _, origin|
            return Origins.give(Text.new(data), origin) if origin && data.is_a?(String)
          end
        end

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

        # The block gets an object that cannot hold its own origin, with its kind and that origin.
        def decode(context, id)
          cell = context.cell(0)
          C.value_get_kind(context.id, id, cell) or context.check(false)
          kind = Enums::ValueKind.names[cell.read_int32]
          data = contents(context, id, kind)
          found = C.value_origin(context.id, id)
          origin = part(context, found) unless found == 0
          return Origins.give(data, origin) if origin && Origins.holder?(data, origin)

          yield data, kind, origin if block_given? && (origin || Origins::DOUBTFUL.key?(kind))
          data
        end

        private

        def contents(context, id, kind)
          case kind
          when :tensor then context.tensor(context.check(C.value_to_handle(context.id, id)))
          when :list, :tuple then items(context, id, kind)
          when :dict then dictionary(context, id)
          when :object then object(context, id)
          when :string, :bytes, :device then text(context, id, kind)
          else atom(context, id, kind)
          end
        end

        def length(context, id)
          cell = context.cell(0)
          context.check(C.value_length(context.id, id, cell))
          cell.read_int64
        end

        def items(context, id, kind)
          notes = nil
          items = (kind == :tuple ? Tuple : Array).new(length(context, id)) do |place|
            part(context, C.value_at(context.id, id, place)) { |*item| notes = Origins.note_item(notes, place, *item) }
          end
          Origins.give_notes(items, notes)
        end

        def dictionary(context, id)
          notes = nil
          hash = Dictionary.new
          length(context, id).times do |place|
            key = part(context, C.value_key_at(context.id, id, place)) { |*it| notes = Origins.note_key(notes, *it) }
            raise Error::Value, "a dict has two keys that are both #{key.inspect} in Ruby" if hash.member?(key)

            hash[key] = part(context, C.value_at(context.id, id, place)) do |*item|
              notes = Origins.note_item(notes, key, *item)
            end
          end
          Origins.give_notes(hash, notes)
        end

        def part(context, id, &)
          decode(context, id, &) unless context.check(id).zero?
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
