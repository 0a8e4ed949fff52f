# frozen_string_literal: true

module Torch
  # Conversions to Ruby's objects, and to other dtypes and devices.
  class Tensor < Handle
    # Numbers that need no allocation. A tensor that really holds one takes the slower path.
    NO_FLOAT = 1.2345678e-70
    NO_INTEGER = -(1 << 61)
    private_constant :NO_FLOAT, :NO_INTEGER

    def item
      number = Native::C.tensor_peek_float(@torchc_id, NO_FLOAT)
      return number unless number == NO_FLOAT

      number = Native::C.tensor_peek_int(@torchc_id, NO_INTEGER)
      number == NO_INTEGER ? super : number
    end

    def to_f = torchc_number.to_f

    def to_i = torchc_number.to_i

    # A tensor with no dimensions gives an Array of its one number.
    def to_a = Native::Arrays.to_array(self)

    def tolist = dim.zero? ? item : to_a

    # The elements' bytes, in row-major order.
    def to_binary = Native::Arrays.to_binary(self)

    def numo = NumoArrays.from_tensor(self)

    # Takes a device, a dtype, both, or a tensor that has them.
    def to(*targets, **keywords)
      if targets.size == 1 && keywords.empty?
        target = targets.first
        return super(target) if target.is_a?(Symbol) && Native::Enums::ScalarType.codes.key?(target)
        return self if device == target
      end
      super(**Native.targets(targets), **keywords.compact)
    end

    def cpu = to("cpu")

    def cuda(device = "cuda") = to(device)

    def type(target = nil)
      return TensorType.name_of(self) unless target

      target.is_a?(TensorType) ? to(target.device, target.dtype) : to(dtype: target)
    end

    { byte: :uint8, char: :int8, short: :int16, int: :int32, long: :int64, half: :float16, float: :float32,
      double: :float64, bool: :bool, bfloat16: :bfloat16, cfloat: :complex64,
      cdouble: :complex128 }.each { |name, dtype| define_method(name) { to(dtype) } }

    private

    def torchc_number = item.then { |number| { true => 1, false => 0 }.fetch(number, number) }
  end
end
