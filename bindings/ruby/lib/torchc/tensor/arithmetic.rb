# frozen_string_literal: true

module Torch
  # Ruby's operators.
  class Tensor < Handle
    { "+": "add", "-": "sub", "*": "mul", "/": "div", "%": "remainder", "**": "pow", "&": "__and__", "|": "__or__",
      "^": "__xor__", "<<": "__lshift__", ">>": "__rshift__" }.each do |operator, name|
      define_method(operator) do |other|
        entries = Native::Description.overloads("aten", name).select { |entry| entry["variants"].include?("method") }
        method = Native::Function.new(operator, entries, :method).compiled_binary
        Native.redefine(Tensor, operator, method)
        method.bind_call(self, other)
      end
    end

    def +@ = positive

    def -@ = neg

    def ~ = bitwise_not

    def coerce(number)
      raise TypeError, "#{self.class} can't be coerced into #{number.class}" unless number.is_a?(Numeric)

      [Tensor.from_number(number), self]
    end

    # Compares single numbers.
    def <=>(other)
      return unless other in Tensor | Numeric
      if [self, other].grep(Tensor).any? { |tensor| tensor.numel != 1 }
        raise Error::Value, "only single numbers have an order; lt, le, gt and ge compare element by element"
      end

      torchc_number <=> torchc_comparable(other)
    end

    def ==(other)
      return false unless other in Tensor | Numeric | true | false
      return equal(other) if other.is_a?(Tensor) && (numel != 1 || other.numel != 1)
      raise Error::Value, "only a single number can equal #{other}; eq compares element by element" if numel != 1

      torchc_number == torchc_comparable(other)
    end

    private

    # As in Python, a number is rounded to the tensor's dtype, so that `tensor(0.1) == 0.1`.
    def torchc_comparable(other)
      return other.send(:torchc_number) if other.is_a?(Tensor)
      return other ? 1 : 0 if other in true | false
      return other unless complex? || (floating_point? && other.real?)

      Tensor.from_number(other.real? ? other.to_f : other).to(dtype).item
    end
  end
end
