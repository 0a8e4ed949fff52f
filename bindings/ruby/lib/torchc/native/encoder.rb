# frozen_string_literal: true

module Torch
  module Native
    # Makes the library's values from Ruby data. Call it inside Context#guard.
    class Encoder
      MAX_DEPTH = 200
      DTYPES = Enums::ScalarType.names.invert.freeze
      NARROW = (-(1 << 63)...(1 << 64))

      def initialize(purpose)
        @purpose = purpose
      end

      DATA = new(:data)
      # For Values::Passing.
      PASSING = new(:passing)
      # For files, which also keep what a tensor was in Python.
      SAVED = new(:saved)
      # For what the library itself reads. A binary String of ASCII is text, and an Integer must fit 64 bits.
      SETTINGS = new(:settings)

      # A temporary handle.
      def encode(context, data, depth = 0)
        raise ArgumentError, "data nests at most #{MAX_DEPTH} deep" if depth > MAX_DEPTH

        case data
        when Tensor then finish(context, leaf(context, data), (Origins.of(data) if @purpose == :saved))
        when Array then tensors(context, data) || finish(context, list(context, data, depth + 1), Origins.of(data))
        when Hash then finish(context, dict(context, data, depth + 1), Origins.of(data))
        when Text then finish(context, leaf(context, data), Origins.of(data))
        when Values::Passing then PASSING.encode(context, data.data, depth)
        else context.temporary(leaf(context, data))
        end
      end

      private

      def finish(context, id, origin)
        context.temporary(id)
        origin ? context.temporary(C.value_with_origin(context.id, id, SAVED.encode(context, origin))) : id
      end

      # The commonest data takes one call.
      def tensors(context, items)
        return unless items.instance_of?(Array) && @purpose != :saved && items.all?(Tensor)

        context.temporary(C.value_from_tensors(context.id, items.map(&:torchc_id).pack("Q*"), items.size))
      end

      def list(context, items, depth)
        notes = Origins.notes(items)
        place = -1
        ids = items.map { |item| noted(context, item, notes&.[]([place += 1, item])) || encode(context, item, depth) }
        C.public_send(items.is_a?(Tuple) ? :value_tuple : :value_list, context.id, ids.pack("Q*"), ids.size)
      end

      # Hash.new(0) stands for Python's Counter.
      def dict(context, hash, depth)
        notes = Origins.notes(hash)
        keys = hash.keys.map { |key| noted(context, key, notes&.[]([key])) || key(context, key, depth) }
        items = hash.map { |key, item| noted(context, item, notes&.[]([key, item])) || encode(context, item, depth) }
        id = C.value_dict(context.id, keys.pack("Q*"), keys.size, items.pack("Q*"), items.size)
        hash.default.eql?(0) ? C.value_to_counter(context.id, context.temporary(id)) : id
      end

      # A key is a name wherever it can be one.
      def key(context, key, depth)
        case key
        when String then SETTINGS.encode(context, key)
        when Symbol then encode(context, @purpose == :passing ? key : key.name)
        else encode(context, key.instance_of?(Array) ? Tuple.new(key) : key, depth)
        end
      end

      def noted(context, data, note)
        kind, origin = note
        id = case kind
             when nil then return
             when :string then C.value_from_text(context.id, data, data.bytesize)
             when :bytes then C.value_from_bytes(context.id, data, data.bytesize)
             when *Values::NAMED.keys then named(context, kind, data)
             else leaf(context, data)
             end
        finish(context, id, origin)
      end

      def named(context, kind, name) = C.public_send("value_from_#{kind}", context.id, Values::NAMED[kind].codes[name])

      def leaf(context, data)
        case data
        when Handle then C.value_from_handle(context.id, data.torchc_id)
        when Numeric, true, false then number(context, data)
        when nil then C.value_none(context.id)
        when String then string(context, data)
        when Device then C.value_from_device(context.id, data.to_s)
        else if @purpose == :passing
               C.value_from_handle(context.id,
                                   Callbacks.create(context, data))
             else
               symbol(context, data)
             end
        end
      end

      def number(context, data)
        wide = data.is_a?(Integer) && !NARROW.cover?(data) && @purpose != :settings
        wide ? C.value_from_digits(context.id, data.to_s) : C.value_from_scalar(context.id, Lower.scalar(data))
      end

      def symbol(context, data)
        return named(context, :dtype, data) if data.is_a?(Symbol) && DTYPES.key?(data)
        return string(context, data.name) if data.is_a?(Symbol)

        raise ArgumentError, "expected tensors, numbers, Strings, Arrays and Hashes, not #{data.class}"
      end

      def string(context, data)
        text = Lower.text(data)
        binary = text.encoding == Encoding::BINARY ? @purpose != :settings || !text.ascii_only? : !text.valid_encoding?
        C.public_send(binary ? :value_from_bytes : :value_from_text, context.id, text, text.bytesize)
      end
    end
  end
end
