# frozen_string_literal: true

require_relative "test_helper"

class ModuleTest < TorchTest
  class Net < Torch::NN::Module
    attr_accessor :notes

    def initialize
      super()
      @fc = NN::Linear.new(2, 2)
      @gain = NN::Parameter.new(Torch.ones(1))
      register_buffer("calls", Torch.zeros(1))
      @notes = [Torch.ones(1)]
      @id = "mine"
    end

    def forward(input, offset: 0)
      @calls += 1
      F.dropout(@fc.call(input) * @gain, p: 1.0, training: @training) + offset
    end

    NN = Torch::NN
    F = NN::F
  end

  class Doubled < Torch::NN::Linear
    def forward(input) = super * 2

    def by_hand(input) = input.matmul(@weight.t) + bias

    def extra_inspect = "#{super}, width: #{@out_features}"
  end

  class Calling < Torch::NN::Module
    def initialize(&action) # rubocop:disable Lint/MissingSuper
      @action = action
    end

    def forward(input) = @action.call(input)
  end

  def test_members_are_found_in_instance_variables
    net = Net.new
    assert_equal %w[gain fc.weight fc.bias], net.named_parameters.keys
    assert_equal [%w[calls], %w[fc], ["", "fc"]], [net.named_buffers, net.named_children, net.named_modules].map(&:keys)
    assert_equal [[net.fc], [net, net.fc]], [net.children, net.modules]
    assert_same net.gain, net.parameters.first
    assert_same net.calls, net.buffers.first
    assert_kind_of NN::Parameter, net.fc.weight
    assert_raises(NoMethodError) { net.missing }
  end

  def test_members_can_be_replaced
    net = Net.new
    net.fc = NN::Linear.new(2, 3, bias: false)
    net.instance_variable_set(:@gain, nil)
    net.add_module("0", NN::ReLU.new).register_parameter("tied", net.fc.weight)
    assert_equal({ "tied" => [3, 2], "calls" => [1], "fc.weight" => [3, 2] }, net.state_dict.transform_values(&:shape))
    assert_equal [1, 2], [net.parameters.size, net.children.size]
    assert_nil net.fc.bias
    assert_raises(ArgumentError) { net.fc.weight = Torch.ones(3, 2) }
  end

  def test_training_mode_and_keywords
    net = NN::Sequential.new(Net.new)
    assert_values [[0.0, 0.0]], net.call(Torch.ones(1, 2))
    assert_same net, net.eval
    refute net[0].training
    assert_close net[0].fc.call(Torch.ones(1, 2)) + 1, net[0].call(Torch.ones(1, 2), offset: 1)
    assert net.train[0].fc.training
    assert_values [2.0], net.state_dict["0.calls"]
  end

  def test_state_dicts
    source = Net.new
    target = Net.new
    target.load_state_dict(source.state_dict)
    assert_equal source.fc.weight, target.fc.weight
    assert_error(Torch::Error, "gain") { target.load_state_dict(source.state_dict.except("gain")) }
    assert_equal ["gain"], target.load_state_dict(source.state_dict.except("gain"), strict: false)[:missing_keys]
  end

  def test_conversions_reach_every_tensor
    net = Net.new
    { double: :float64, half: :float16, float: :float32 }.each do |name, dtype|
      assert_equal [dtype], [net.public_send(name).gain, net.calls, net.fc.bias].map(&:dtype).uniq
    end
    assert_equal :float64, net.type(:float64).cpu.calls.dtype
    Torch::CUDA.available? ? assert_predicate(net.cuda.gain, :cuda?) : assert_raises(Torch::Error) { net.cuda }
    assert_equal ["meta"], [net.to("meta").gain, net.calls].map { |it| it.device.type }.uniq
  end

  def test_apply_and_zero_grad
    net = Net.new.eval
    visited = []
    assert_same net, net.apply(->(mod) { visited << mod.class })
    assert_equal [NN::Linear, Net], visited
    net.call(Torch.ones(1, 2)).sum.backward
    assert net.parameters.all?(&:grad)
    assert net.zero_grad.parameters.none?(&:grad)
  end

  def test_deep_dup_keeps_classes_and_shares_nothing
    original = NN::Sequential.new(Net.new, Doubled.new(2, 1)).eval
    expected = original.call(Torch.ones(1, 2))
    copy = original.deep_dup
    (original.parameters + original[0].notes).each { |it| it.data.zero! }
    collect
    assert_equal [Net, Doubled], copy.map(&:class)
    assert_close expected, copy.call(Torch.ones(1, 2))
    assert_values [1.0], copy[0].notes.first
    assert_same copy[0].gain, copy.parameters.first
  end

  def test_a_subclass_of_a_layer
    layer = Doubled.new(2, 3)
    assert_close layer.by_hand(Torch.ones(1, 2)) * 2, layer.call(Torch.ones(1, 2))
    assert_equal "Doubled(in_features: 2, out_features: 3, bias: true, width: 3)", layer.inspect
  end

  def test_a_subclass_can_initialize_its_layer
    layer = Class.new(NN::Linear) { def reset_parameters = super.tap { Torch::NN::Init.zeros!(@bias) } }.new(2, 1)
    assert_values [0.0], layer.bias
  end

  def test_built_in_modules_call_ruby_ones
    calls = 0
    activation = Calling.new { |input| input.tap { calls += 1 } }
    layer = NN::TransformerEncoderLayer.new(4, 2, dim_feedforward: 4, activation:)
    encoder = NN::TransformerEncoder.new(layer, 2, enable_nested_tensor: false)
    collect
    assert_equal [3, 1, 4], encoder.call(Torch.ones(3, 1, 4)).shape
    assert_equal 2, calls
    assert_equal 2, encoder.modules.grep(Calling).size
  end

  def test_any_object_passes_between_ruby_modules
    marker = Object.new
    first = Calling.new { |input| { input:, marker: } }
    first.register_forward_hook { nil }
    chain = NN::Sequential.new(first, Calling.new { |named| named.fetch(:marker) })
    assert_same marker, chain.call(:anything)
  end

  def test_a_forward_that_returns_its_input
    layer = Calling.new(&:itself)
    layer.register_forward_hook { nil }
    output = layer.call(Torch.ones(2))
    collect
    assert_values [1.0, 1.0], output
  end

  def test_hooks
    layer = NN::ReLU.new
    layer.register_forward_pre_hook { |_, inputs| inputs.first + 1 }
    hook = layer.register_forward_hook { |mod, _, output| output * 10 if mod.equal?(layer) }
    collect
    assert_values [20.0], NN::Sequential.new(layer).call(Torch.ones(1))
    hook.remove
    assert_values [2.0], layer.call(Torch.ones(1))
  end

  def test_modules_that_hold_blocks_are_collected
    assert_no_leak do
      net = NN::Sequential.new(Net.new)
      net[0].register_forward_hook { net && nil }
      net.call(Torch.ones(1, 2))
    end
  end

  def test_mistakes_are_named
    assert_error(Torch::Error::NotImplemented, "has no forward") { Class.new(NN::Module).new.call(1) }
    assert_error(ArgumentError, "out_features is missing") { NN::Linear.new(2) }
    assert_error(Torch::Error, "cannot contain itself") { Net.new.tap { |net| net.notes = net }.parameters }
  end
end
