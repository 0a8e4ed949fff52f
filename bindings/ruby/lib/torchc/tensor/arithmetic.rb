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

      item <=> (other.is_a?(Tensor) ? other.item : other)
    end

    def ==(other)
      return other.is_a?(Numeric) && item == other unless other.is_a?(Tensor)

      numel == 1 && other.numel == 1 ? item == other.item : equal(other)
    end
  end
end
