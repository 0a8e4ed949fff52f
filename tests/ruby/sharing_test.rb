# frozen_string_literal: true

require_relative "test_helper"

class SharingTest < TorchTest
  def test_frozen_objects_can_be_used_but_not_changed
    assert_values [2.0], Torch.scope { Torch.ones(1).freeze } * 2
    layer = NN::Sequential.new(NN::Linear.new(1, 1)).freeze
    assert_equal [[1], 2, true], [layer.call(Torch.ones(1)).shape, layer.state_dict.size, layer.clone.frozen?]
    [-> { layer.eval }, -> { layer.double }, -> { layer << NN::ReLU.new }].each { assert_raises(FrozenError, &_1) }
    assert_equal [true, :float32, 1], [layer.training, layer[0].weight.dtype, layer.length]
  end

  def test_ractors_refuse_them_and_leave_other_tensors_alone
    assert_equal "[]\n600\n", run_script(<<~RUBY)
      Warning[:experimental] = false
      makers = [-> { Torch.ones(1 << 16) }, -> { Array.new(300) { Torch.ones(1) }.last }, -> { Torch::Generator.new },
                -> { Torch::NN::Linear.new(1, 1) }, -> { Torch.capture { _1 } }]
      attempts = [-> { Ractor.make_shareable(_1) }, -> { Ractor.make_shareable(_1, copy: true) },
                  -> { Ractor.current.send(_1, move: true) }]
      shared = -> { makers.product(attempts).select { |make, attempt| attempt.call(make.call) && true rescue false } }
      p shared.call + Torch.scope(&shared)
      p Array.new(600) { Torch.ones(1) }.sum.to_i
    RUBY
  end
end
