# frozen_string_literal: true

require_relative "test_helper"

class CreationTest < TorchTest
  def test_infers_the_dtype
    { [true, false] => :bool, [1, 2] => :int64, [1, 2.5] => :float32, [1, 2i] => :complex64, [] => :float32,
      [true, 2] => :int64, 3 => :int64, [Rational(1, 2)] => :float32 }.each do |data, dtype|
      assert_equal dtype, tensor(data).dtype, data.inspect
    end
  end

  def test_refuses_ragged_rows
    [[[1, 2], [3], [4, 5, 6]], [[1], 2], [1, [2]], [[], [1]], [[[1.0]], [2.0]]].each do |rows|
      assert_error(Torch::Error, "Inconsistent dimensions") { tensor(rows) }
    end
  end

  def test_refuses_what_is_not_a_number
    assert_raises(Torch::Error) { tensor([1, nil]) }
    assert_raises(Torch::Error) { tensor([1.0, "2"]) }
    assert_error(ArgumentError, "Object") { tensor([Object.new]) }
    assert_error(ArgumentError, "nests") { tensor([].tap { |cycle| cycle << cycle << cycle }) }
  end

  def test_keeps_numbers_exactly
    assert_equal [0.1], tensor([0.1], dtype: :float64).to_a
    assert_equal [(2**53) + 1], tensor([(2**53) + 1]).to_a
    assert_equal [(2**64) - 1], tensor([(2**64) - 1], dtype: :uint64).to_a
    assert_equal Complex(1.0, 2.0), tensor(1 + 2i).item
  end

  def test_refuses_numbers_out_of_range
    assert_raises(Torch::Error) { tensor([300], dtype: :uint8) }
    assert_raises(Torch::Error) { tensor([40_000], dtype: :short) }
    assert_raises(RangeError) { tensor([2**64]) }
    assert_raises(RangeError) { Torch.zeros((2**64) + 2) }
  end

  def test_arrays_of_any_shape_come_back
    random = Random.new(1)
    60.times do
      shape = Array.new(random.rand(1..4)) { random.rand(1..4) }
      dtype = %i[bool uint8 int16 int64 float16 bfloat16 float32 float64 complex64].sample(random:)
      original = Torch.randint(2, shape).to(dtype)
      assert_equal original.to_value, original.to_a
      assert_equal original, tensor(original.to_a, dtype:)
    end
    assert_equal [[], []], Torch.zeros(2, 0).to_a
    assert_equal [[0, 2], [1, 3]], Torch.arange(4).view(2, 2).t.to_a
    assert_equal [7], tensor(7).to_a
  end

  def test_copies_its_source
    source = Torch.ones(2)
    copy = tensor(source, dtype: :float64, requires_grad: true)
    bytes = [1, 2].pack("l*")
    from_bytes = Torch.frombuffer(bytes, dtype: :int32)
    source.zero!
    bytes.clear
    GC.start
    assert_values [1.0, 1.0], copy, dtype: :float64
    assert_predicate copy, :requires_grad?
    assert_values [1, 2], from_bytes
    assert_values [1, 2, 3], tensor(1..3)
  end

  def test_sizes_come_spread_or_in_an_array
    assert_equal [2, 3], Torch.zeros(2, 3).shape
    assert_equal [2, 3], Torch.ones([2, 3]).shape
    assert_equal [2, 3], Torch.rand(tensor(2), 3).shape
    assert_equal [], Torch.zeros([]).shape
    assert_equal :int64, Torch.randint(10, [2]).dtype
  end

  def test_dtypes_and_their_aliases
    { float: :float32, double: :float64, half: :float16, short: :int16, int: :int32, long: :int64,
      cdouble: :complex128 }.each do |name, dtype|
      assert_equal dtype, Torch.zeros(1, dtype: name).dtype
      assert_equal dtype, Torch.public_send(name)
      assert_equal dtype, Torch.zeros(1).public_send(name).dtype
    end
    assert_equal :float32, Torch.float32
  end

  def test_layouts
    assert_equal :strided, Torch.zeros(1).layout
    sparse = Torch.zeros(2, layout: :sparse)
    assert_equal :sparse, sparse.layout
    assert_predicate sparse, :sparse?
  end

  def test_tensor_types
    { Float: :float32, Double: :float64, Half: :float16, Byte: :uint8, Char: :int8, Short: :int16, Int: :int32,
      Long: :int64, Bool: :bool }.each do |name, dtype|
      type = Torch.const_get("#{name}Tensor")
      assert_equal([[[2, 3], dtype], [[2], dtype], [[4], dtype]],
                   [type.new(2, 3), type.new([1, 0]), type.new(Torch.ones(4))].map { |it| [it.shape, it.dtype] })
      assert_equal ["cuda", dtype], Torch::CUDA.const_get("#{name}Tensor", false).then { [_1.device, _1.dtype] }
    end
    assert_values [1, 255], Torch::ByteTensor.new(Torch::ByteStorage.from_buffer("\x01\xFF")), dtype: :uint8
    assert_values [1.0], Torch::Tensor.new([1]), dtype: :float32
    assert_equal [[0], :int64], tensor([1]).new.then { [_1.shape, _1.dtype] }
  end

  def test_variable
    x = Torch.ones(1)
    assert_same x, Torch::Autograd::Variable.new(x)
    assert_raises(ArgumentError) { Torch::Autograd::Variable.new(1) }
    assert Torch.tensor?(x)
    refute Torch.tensor?([1])
  end

  # Numo is optional, so this stands in for the two methods that the gem uses.
  def test_numo_arrays_convert_through_their_bytes
    assert_equal "[[1, 2], [0, 1]]\n[[0, 1]]\n:int16\n", run_script(<<~RUBY)
      module Numo
        Int16 = Struct.new(:to_binary, :shape) { def self.from_binary(...) = new(...) }
      end
      array = Torch.arange(2, dtype: :int16).view(1, 2).numo
      p [array.shape, array.to_binary.unpack("s*")], Torch.from_numo(array).to_a, Torch.from_numo(array).dtype
    RUBY
  end
end
