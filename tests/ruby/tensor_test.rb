# frozen_string_literal: true

require_relative "test_helper"

class TensorTest < TorchTest
  def matrix = Torch.arange(6).view(2, 3)

  def test_properties
    x = matrix
    assert_equal [[2, 3], [2, 3], 3, 3, 2], [x.shape, x.size, x.size(1), x.size(dim: -1), x.length]
    assert_equal [2, 2, 8, [3, 1], 3], [x.ndim, x.ndimension, x.element_size, x.stride, x[1].storage_offset]
    assert_equal [6, [3, 2], :int64], [x.nelement, x.T.shape, x.new_tensor([1.0]).dtype]
    assert_equal [false] * 4, [x.cuda?, x.mps?, x.sparse?, x.quantized?]
    assert_predicate Torch.quantize_per_tensor(x.float, 1.0, 0, :qint8), :quantized?
  end

  # A tensor that records gradients takes LibTorch's own path.
  def test_plain_views_are_what_the_operators_give
    base = Torch.rand(4, 5, 6).permute(2, 0, 1)[1..]
    tracked = base.detach.requires_grad!
    items = [0, -1, 3, 1..2, 1...-1, -9..9, (..1), (1..).step(2), (0..).step(7), 3...1]
    [*items.zip, *items.product(items), [1, 2, 3]].each do |indices|
      views = [base, tracked].map { |it| it[*indices] }
      assert_equal(*views.map { |it| [it.shape, it.stride, it.storage_offset, it.to_a] })
    end
  end

  def test_autograd_knows_a_plain_view_for_one
    base = Torch.ones(2, 2)
    weight = Torch.ones(2, requires_grad: true)
    loss = (base[0] * weight).sum
    base[1, 0..].add!(weight * 3)
    assert_error(Torch::Error, "modified by an inplace") { loss.backward }
    assert_values [3.0, 3.0], Torch::Autograd.grad(base.sum, weight).first
    assert_error(Torch::Error, "no_grad mode") { Torch.no_grad { Torch.ones(2, 2)[0] }.add!(weight) }
    assert_error(Torch::Error, "inference mode") do
      Torch.ones(2, 2).then do |it|
        Torch.inference_mode do
          it[0]
        end
      end.add!(weight)
    end
  end

  def test_conversions
    x = matrix
    assert_equal %i[float64 float64 float32 float16 int8],
                 [x.to(:double), x.to("cpu", dtype: :float64), x.to(Torch.ones(1)), x.type(:half),
                  x.type(Torch::CharTensor)].map(&:dtype)
    assert_equal "Torch::LongTensor", x.type
    assert_equal(%w[meta cpu], [x.to(Torch.device("meta")), x.cpu].map { |it| it.device.type })
    assert_equal [0, 1, 2, 3], Torch.arange(4).int.to_binary.unpack("l*")
    Torch::CUDA.available? ? assert_predicate(x.cuda, :cuda?) : assert_raises(Torch::Error) { x.cuda }
  end

  def test_single_numbers
    assert_equal([1.5, 0.1, 3, true, 2.0, 4, -(2**61)],
                 [tensor(1.5), tensor(0.1, dtype: :double), tensor([[3]]), tensor(true), tensor(2, dtype: :half),
                  matrix[1, 1], tensor(-(2**61))].map(&:item))
    assert_equal [2.0, 2, 1], [tensor(2).to_f, tensor(2.9).to_i, tensor(true).to_i]
    assert_in_delta(-2.0, tensor(1 + 2i).conj.imag.item)
    assert_error(Torch::Error, "6 elements") { matrix.item }
  end

  def test_comparable
    assert_operator tensor(1.0), :<, 2
    assert_operator 2, :>, tensor([1])
    assert_equal [1, 2], [tensor(2), tensor(1)].sort.map(&:item)
    assert_equal matrix, Torch.arange(6).reshape(2, 3)
    refute_equal matrix, matrix + 1
    refute_includes [nil, "text"], matrix
  end

  def test_enumerable
    assert_equal [[0, 1, 2], [3, 4, 5]], matrix.map(&:to_a)
    assert_equal 2, matrix.each.size
    assert_equal(3, matrix.sum { |row| row[0].item })
    assert_values 15, matrix.sum
  end

  def test_copies_and_keys
    x = matrix
    copies = [x.dup, x.clone, Marshal.load(Marshal.dump(x))]
    x.zero!
    copies.each { |copy| assert_equal matrix, copy }
    assert_equal [:found, nil], { x => :found }.values_at(x.contiguous, x.dup)
  end

  def test_a_number_is_compared_in_the_tensors_dtype
    assert_equal [true, true, false], [tensor(0.1) == 0.1, tensor([0.1]).half >= 0.1, tensor(0.1) > 0.1] # rubocop:disable Lint/FloatComparison
    assert_equal [true, false, false], [tensor(true) == true, tensor(1) == 1.5, tensor(1) == "1"] # rubocop:disable Lint/FloatComparison
    assert_equal tensor(0.1i), 0.1i
    assert_error(Torch::Error::Value, "eq compares") { Torch.ones(2) == 1 }
  end

  def test_indices
    x = matrix
    { [1] => [3, 4, 5], [-1, -1] => 5, [0, 0..1] => [0, 1], [0, 0...1] => [0], [0, 1..] => [1, 2],
      [0, ..-2] => [0, 1], [0, 0..-1] => [0, 1, 2], [0, 0...-1] => [0, 1], [0, (0..).step(2)] => [0, 2],
      [nil, 0] => [[0, 1, 2]], [true, 0] => [[0, 1, 2]], [:ellipsis, 0] => [0, 3], [[1, 0], 0] => [3, 0],
      [0, 1..(2**70)] => [1, 2] }.each { |indices, expected| assert_values expected, x[*indices] }
    assert_equal [0, 2, 3], x[false].shape
    assert_values [[3, 4, 5]], x[tensor([1])]
    assert_values [4, 5], x[x.gt(3)]
  end

  def test_bad_indices
    assert_raises(Torch::Error::Index) { tensor(1)[0] }
    assert_raises(Torch::Error::Index) { matrix[2] }
    assert_error(ArgumentError, "String") { matrix["a"] }
    assert_error(ArgumentError, "Float") { matrix[0.5..1] }
  end

  def test_assignment
    x = matrix
    x[0, 1..] = 9
    x[1] = tensor([1, 2, 3])
    x[x.eq(2)] = -1
    x[0.., 0] = [7, 8]
    assert_values [[7, 9, 9], [8, -1, 3]], x
    assert_raises(ArgumentError) { x[0] = nil }
  end

  def test_printing
    assert_equal <<~TEXT.chomp, tensor([[1.5, 2], [3, 4]], dtype: :float64, requires_grad: true).inspect
      tensor([[1.5000, 2.0000],
              [3.0000, 4.0000]], dtype: :float64, requires_grad: true)
    TEXT
    assert_equal "tensor([1, 2])", tensor([1, 2]).to_s
    assert_equal "Parameter containing:\ntensor([0.5552], requires_grad: true)",
                 NN::Parameter.new(tensor([0.5552])).inspect
  end
end
