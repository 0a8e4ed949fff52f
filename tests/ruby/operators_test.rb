# frozen_string_literal: true

require_relative "test_helper"

class OperatorsTest < TorchTest
  def test_naming_rules
    x = Torch.ones(2)
    assert_same x, x.add!(1)
    assert_values [5.0, 5.0], Torch.add(x, Torch.ones(2), alpha: 3)
    refute_predicate x, :complex?
    assert Torch.floating_point?(x)
    assert_respond_to x, :relu!
    refute_respond_to x, :conv2d
    refute_respond_to Torch, :view
    assert_raises(NoMethodError) { x.no_such_operator }
  end

  def test_out_selects_the_out_form
    x = tensor([[1.0, 5.0], [7.0, 3.0]])
    out = Torch.empty(0)
    assert_same out, Torch.add(x, 1, out:)
    assert_values [[2.0, 6.0], [8.0, 4.0]], out
    pair = [Torch.empty(0), Torch.empty(0, dtype: :long)]
    assert_same pair.last, Torch.max(x, 1, out: pair).last
    assert_equal [[5.0, 7.0], [1, 0]], pair.map(&:to_a)
    assert_error(ArgumentError, "out must hold 2 tensors") { Torch.max(x, 1, out: [out]) }
    assert_close x.neg, Torch.neg(x, out: nil)
  end

  def test_name_spaces_drop_their_prefix
    assert_in_delta 6.0, Torch::Linalg.det(tensor([[2.0, 0], [0, 3]])).item
    assert_equal [Complex(2.0, 0), Complex(0.0, 0)], Torch::FFT.fft(Torch.ones(2)).to_a
    assert_in_delta 0.5, Torch::Special.expit(tensor(0.0)).item
  end

  def test_several_results_are_an_array
    assert_equal [[1, 3], [1, 0]], tensor([3, 1]).sort.map(&:to_a)
    assert_equal [[0, 1, 2], [3, 4, 5], [6]], Torch.arange(7).chunk(3).map(&:to_a)
    assert_equal [[1, 2], [2, 1]], tensor([1, 2, 1]).unique(return_counts: true).map(&:to_a)
  end

  def test_one_integer_fills_a_list
    assert_equal [1, 1, 2, 2], Torch.max_pool2d(Torch.ones(1, 1, 4, 4), 2).shape
    assert_values [[2.0], [2.0]], Torch.ones(2, 2).sum(dim: 1, keepdim: true)
  end

  def test_numbers_and_tensors_stand_for_each_other_as_in_python
    x = tensor([1, 2], dtype: :int32)
    assert_values [3, 4], Torch.add(2, x), dtype: :int32
    assert_values [1, 1], x.clamp(max: tensor(1))
    assert_values [1], x.narrow(0, tensor(0), tensor(1))
    assert_values [1, 0], x.where(x.lt(2), 0)
    assert_raises(ArgumentError) { Torch.matmul(2, x) }
    assert_raises(ArgumentError) { Torch.full([1], tensor(1.0, requires_grad: true)) }
  end

  def test_defaults_and_reductions
    x = tensor([-2.0, 3.0])
    assert_values [-0.5, 3.0], F.leaky_relu(x, 0.25)
    assert_values [-0.02, 3.0], F.leaky_relu(x)
    assert_values 6.5, NN.mse_loss(x, Torch.zeros(2))
    assert_values 13.0, NN.mse_loss(x, Torch.zeros(2), reduction: "sum")
    assert_values [4.0, 9.0], F.mse_loss(x, Torch.zeros(2), reduction: "none")
  end

  def test_ruby_operators
    x = tensor([6, -3])
    { "+": [8, -1], "-": [4, -5], "*": [12, -6], "/": [3.0, -1.5], "%": [0, 1], "**": [36, 9], "&": [2, 0],
      "|": [6, -1], "^": [4, -1], "<<": [24, -12], ">>": [1, -1] }.each do |operator, expected|
      assert_values expected, x.public_send(operator, 2)
      assert_values expected, x.public_send(operator, tensor([2, 2]))
    end
    assert_values [-6, 3], -x
    assert_values [6, -3], +x
    assert_error(Torch::Error, "element by element") { x > 0 }
    assert_values [-7, 2], ~x
  end

  def test_the_shortcuts_for_tiny_tensors_agree_with_the_operators
    x = Torch.randn(4, 4)
    operands = [x, x.t, x[1], x[2], x.double, x.long + 9, x.dup.requires_grad!, Torch.randn(70, 1, 4), x[0, 0]]
    operands.product(operands, { "+": :add, "-": :sub, "*": :mul, "/": :div }.to_a) do |left, right, names|
      outcomes = names.map { |name| left.public_send(name, right) }
      assert_equal(*outcomes.map { |it| [it.to_binary, it.dtype, it.stride, it.requires_grad] })
    end
    assert_error(Torch::Error, "must match") { x[0] + x[0, 1..] }
  end

  def test_keywords_that_ruby_cannot_take_as_parameters
    assert_values [1, 2], Torch.arange(start: 1, end: 3)
    assert_values [[1.0, 0.0]], Torch.eye(n: 1, m: 2)
    ones = Torch.ones(1, 1, 1)
    assert_equal 3, Torch.conv_tbc_backward(self: ones, input: ones, weight: ones, bias: ones[0, 0], pad: 0).size
    assert_error(ArgumentError, "end is given twice") { Torch.arange(1, 3, end: 3) }
    assert_error(ArgumentError, "has no keyword :stop") { Torch.arange(end: 3, stop: 1) }
  end

  def test_numbers_that_are_equal_in_ruby_stay_apart
    ones = Torch.ones(1, dtype: :int64)
    assert_equal(%i[int64 float32 int64], [1, 1.0, 1].map { |number| ones.mul(number).dtype })
    assert_equal([1, -1].map { _1 * Float::INFINITY }, [0.0, -0.0].map { |zero| ones.div(zero).item })
  end

  def test_a_number_on_the_left_keeps_the_dtype
    x = tensor([1.0, 2.0], dtype: :half)
    assert_values [1.0, 0.0], 2 - x, dtype: :float16
    assert_values [2.0, 4.0], 2.0**x, dtype: :float16
    assert_values [2.0, 1.0], 2 / x, dtype: :float16
  end

  def test_a_wrong_call_lists_the_signatures_and_names_the_argument
    x = Torch.ones(2)
    error = assert_error(ArgumentError, 'dim must be Integer | Array<Integer>?, not the String "0"') { x.sum("0") }
    assert_includes error.message, "sum(dtype: dtype? = nil)"
    assert_error(ArgumentError, "has no keyword :keep_dim") { x.sum(0, keep_dim: true) }
    assert_error(ArgumentError, "dim is given twice") { x.softmax(0, dim: 0) }
    assert_error(ArgumentError, "other is missing") { x.add }
    assert_error(ArgumentError, "other must be Tensor, not nil") { x + nil }
    assert_error(ArgumentError, "requires_grad must be") { tensor([1.0], requires_grad: "no") }
    assert_error(ArgumentError, "not :float33") { Torch.ones(1, dtype: :float33) }
  end

  def test_libtorch_errors
    error = assert_raises(Torch::Error) { Torch.ones(2, 2, dtype: :int).mm(Torch.ones(2, 2)) }
    assert_match(/\A.*int.*float.*\z/i, error.message)
    assert_error(Torch::Error::Index, "out of range") { Torch.ones(2).sum(3) }
    assert_values [2.0], Torch.ones(1) * 2
  end

  def test_warnings_reach_stderr
    assert_output("", /torchc: warning: .*degrees of freedom/) { Torch.ones(1).std }
  end

  def test_every_function_of_the_library_compiles
    native = Torch::Native
    (native::Description::NAMESPACES.keys - [""]).each do |namespace|
      native::Description.names(namespace).each do |name|
        function = native::Function.new(name, native::Description.overloads(namespace, name), :function)
        assert_kind_of UnboundMethod, function.compiled
      end
    end
  end
end
