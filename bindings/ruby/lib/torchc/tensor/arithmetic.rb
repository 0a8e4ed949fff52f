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

    def -@ = neg

    def ~ = bitwise_not

    def coerce(number)
      raise TypeError, "#{self.class} can't be coerced into #{number.class}" unless number.is_a?(Numeric)

      [Tensor.from_number(number), self]
    end

    # Compares single numbers. `eq`, `lt` and the like compare element by element.
    def <=>(other)
      item <=> (other.is_a?(Tensor) ? other.item : other) if other in Tensor | Numeric
    end

    def ==(other)
      return other.is_a?(Numeric) && item == other unless other.is_a?(Tensor)

      numel == 1 && other.numel == 1 ? item == other.item : equal(other)
    end
  end
end
