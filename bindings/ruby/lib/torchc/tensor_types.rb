# frozen_string_literal: true

module Torch
  # Bytes, for `ByteTensor.new`.
  class ByteStorage
    def self.from_buffer(bytes) = new(bytes)

    attr_reader :bytes

    def initialize(bytes)
      @bytes = bytes
    end
  end

  # FloatTensor and its like: a dtype on a device.
  class TensorType < ::Module
    DTYPES = { FloatTensor: :float32, DoubleTensor: :float64, HalfTensor: :float16, BFloat16Tensor: :bfloat16,
               ByteTensor: :uint8, CharTensor: :int8, ShortTensor: :int16, IntTensor: :int32, LongTensor: :int64,
               BoolTensor: :bool }.freeze

    def self.make(arguments, dtype, device)
      case arguments
      in [Tensor => tensor] then tensor.to(device, dtype)
      in [Array => data] then Torch.tensor(data, dtype:, device:)
      in [ByteStorage => storage] then Torch.frombuffer(storage.bytes, dtype:).to(device)
      else Torch.empty(arguments.empty? ? [0] : arguments, dtype:, device:)
      end
    end

    def self.name_of(tensor)
      name = DTYPES.key(tensor.dtype) || "#{tensor.dtype.capitalize}Tensor"
      "Torch::#{"CUDA::" if tensor.cuda?}#{name}"
    end

    attr_reader :dtype, :device

    def initialize(dtype, device)
      super()
      @dtype = dtype
      @device = device
    end

    # From sizes, an Array, a tensor or a ByteStorage.
    def new(*arguments) = TensorType.make(arguments, dtype, device)

    def ===(other) = other.is_a?(Tensor) && other.dtype == dtype && other.device.type == device
  end

  # GPUs.
  module CUDA
    TensorType::DTYPES.each do |name, dtype|
      Torch.const_set(name, TensorType.new(dtype, "cpu"))
      const_set(name, TensorType.new(dtype, "cuda"))
    end
  end

  # Numo's arrays. Numo is needed only by those who call these.
  module NumoArrays
    CLASSES = { uint8: "UInt8", uint16: "UInt16", uint32: "UInt32", uint64: "UInt64", int8: "Int8", int16: "Int16",
                int32: "Int32", int64: "Int64", float32: "SFloat", float64: "DFloat", complex64: "SComplex",
                complex128: "DComplex" }.freeze

    def self.from_tensor(tensor)
      require "numo/narray" unless defined?(::Numo)
      return from_tensor(tensor.byte).ne(0) if tensor.dtype == :bool

      name = CLASSES.fetch(tensor.dtype) { raise Error::Type, "Numo has no array of #{tensor.dtype}" }
      ::Numo.const_get(name).from_binary(tensor.to_binary, tensor.shape)
    end

    def self.to_tensor(array)
      name = array.class.name.to_s.delete_prefix("Numo::")
      return to_tensor(::Numo::UInt8.cast(array)).bool if name == "Bit"

      dtype = CLASSES.key(name) or raise ArgumentError, "expected a Numo array of numbers, not #{array.class}"
      Native::Arrays.from_binary(array.to_binary, dtype, array.shape)
    end
  end
  private_constant :NumoArrays
end
