# frozen_string_literal: true

require_relative "test_helper"

class LayersTest < TorchTest
  def test_a_layer_starts_with_pythons_weights
    layer = NN::Linear.new(2, 1)
    assert_values [[-0.0053, 0.3793]], layer.weight
    assert_values [[-0.2080]], layer.call(Torch.ones(1, 2))
  end

  def test_printing
    assert_equal "Linear(in_features: 2, out_features: 3, bias: true)", NN::Linear.new(2, 3).inspect
    assert_equal "Conv2d(1, 2, kernel_size: [3, 3], stride: [1, 1])", NN::Conv2d.new(1, 2, 3).inspect
    assert_equal "Sequential(\n  (0): ReLU()\n)", NN::Sequential.new(NN::ReLU.new).inspect
  end

  def test_every_layer_of_the_library_is_a_class
    names = Torch::Native::Description.names("nn").grep(/\A[A-Z]/) - ["Parameter"]
    assert_operator names.size, :>, 100
    names.each { |name| assert_operator NN.const_get(name, false), :<, NN::Module }
  end

  def test_options
    dropout = NN::Dropout.new(p: 0.0)
    dropout.p = 1.0
    assert_in_delta 1.0, dropout.p
    assert_values [0.0], dropout.call(Torch.ones(1))
    assert_equal [2, 2], NN::Conv2d.new(1, 1, [3, 1], stride: 2, dtype: :double).stride
  end

  def test_losses
    assert_values Math.log(2), NN::CrossEntropyLoss.new.call(Torch.zeros(1, 2), tensor([0]))
    assert_values 8.0, NN::MSELoss.new(reduction: "sum").call(Torch.zeros(2), Torch.full([2], 2.0))
  end

  def test_several_inputs_and_outputs
    output, (hidden, cell) = NN::LSTM.new(2, 3).call(Torch.ones(4, 1, 2), hx: [Torch.zeros(1, 1, 3)] * 2)
    assert_equal [[4, 1, 3], [1, 1, 3], [1, 1, 3]], [output, hidden, cell].map(&:shape)
    assert_values [[3.0]], NN::Embedding.from_pretrained(tensor([[2.0], [3.0]])).call(tensor([1]))
  end

  def test_lists_of_modules
    layers = [NN::ReLU.new, NN::Tanh.new, NN::Sigmoid.new]
    list = NN::ModuleList.new(layers.first(1)).append(layers[1]) << layers[2]
    assert_equal [layers, 3, layers[2], layers[1..]], [list.to_a, list.length, list[-1], list[1..].to_a]
    assert_equal [NN::Sequential, layers[0...2]], NN::Sequential.new(*layers)[0...2].then { [_1.class, _1.to_a] }
    assert_equal %w[first], NN::Sequential.new(first: layers[0]).named_children.keys
    assert_empty NN::Sequential.new.to_a
    assert_same layers[0], NN::ModuleDict.new("act" => layers[0])[:act]
  end

  def test_a_proc_stands_for_a_module
    assert_values [3.0], NN::Sequential.new(NN::Identity.new(1, any: 2), ->(input) { input * 3 }).call(Torch.ones(1))
    layers = ["gelu", F.method(:gelu)].map do |activation|
      Torch.manual_seed(0)
      NN::TransformerEncoderLayer.new(4, 2, dim_feedforward: 4, dropout: 0, activation:)
    end
    input = Torch.rand(2, 1, 4)
    assert_close(*layers.map { |layer| layer.call(input) })
  end

  def test_parameters
    parameter = NN::Parameter.new(Torch.ones(2))
    list = NN::ParameterList.new([parameter]) << parameter.dup
    assert_operator NN::Parameter, :<, Torch::Tensor
    assert_equal [2, %w[0 1]], [list.length, list.named_parameters.keys]
    assert parameter.eql?(list[0])
    assert_instance_of Torch::Tensor, parameter * 2
    refute_predicate NN::Parameter.new(Torch.ones(1), requires_grad: false), :requires_grad?
  end

  def test_functionals
    assert_same NN::Functional, NN::F
    assert_values [0.5, 0.5], F.softmax(Torch.ones(2), dim: 0)
    assert_values [[2.0]], F.linear(Torch.ones(1, 2), Torch.ones(1, 2), nil)
    assert_equal [1, 1, 1, 1], F.max_pool2d(F.conv2d(Torch.ones(1, 1, 4, 4), Torch.ones(1, 1, 3, 3)), 2).shape
  end

  def test_initializers
    weight = NN::Parameter.new(Torch.empty(1, 2))
    assert_same weight, NN::Init.kaiming_uniform!(weight, a: Math.sqrt(5))
    assert_values [[-0.0053, 0.3793]], weight
    assert_values [[3.0, 3.0]], NN::Init.constant!(weight, 3)
    assert_in_delta Math.sqrt(2), NN::Init.calculate_gain("relu")
  end
end
