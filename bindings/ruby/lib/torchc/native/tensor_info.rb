# frozen_string_literal: true

module Torch
  module Native
    # Reads a torchc_tensor_info.
    module TensorInfo
      # Only the offsets are used: a Struct's own readers cost more than the call does.
      LAYOUT = Class.new(FFI::Struct) do
        layout :dtype, :int32, :layout, :int32, :rank, :int64, :numel, :int64, :element_size, :int64,
               :storage_offset, :int64, :data, :pointer, :flags, [:uint8, 4], :device, [:char, 28],
               :shape, [:int64, 64], :strides, [:int64, 64]
      end
      BYTES = LAYOUT.size
      RANK, OFFSET, DEVICE, SHAPE, STRIDES = %i[rank storage_offset device shape strides].map { LAYOUT.offset_of(_1) }

      class << self
        def shape(tensor) = sizes(read(tensor), SHAPE)

        def strides(tensor) = sizes(read(tensor), STRIDES)

        def storage_offset(tensor) = read(tensor).get_int64(OFFSET)

        def device(tensor) = Device.torchc_named(read(tensor).get_string(DEVICE))

        private

        def sizes(info, offset) = info.get_array_of_int64(offset, info.get_int64(RANK))

        def read(tensor)
          context = Thread.current[Context::KEY] || Context.current
          info = context.scratch
          done = C.tensor_describe(context.id, tensor.torchc_id, info) || context.check(false)
          info
        ensure
          context.recover unless done
        end
      end
    end
  end
end
