# frozen_string_literal: true

require_relative "test_helper"

class OptimTest < TorchTest
  Optim = Torch::Optim
  Schedules = Optim::LRScheduler

  def parameter = NN::Parameter.new(Torch.ones(2, 2))

  def descend(optimizer, weight)
    optimizer.zero_grad
    (weight * weight).sum.tap(&:backward)
  end

  def rates(scheduler)
    Array.new(4) do
      scheduler.optimizer.param_groups[0][:lr].tap { [scheduler.optimizer, scheduler].each(&:step) }
    end
  end

  def test_a_step
    weight = parameter
    optimizer = Optim::SGD.new([weight], lr: 0.1, momentum: 0.9)
    2.times { descend(optimizer, weight) && optimizer.step }
    assert_values [[0.46] * 2] * 2, weight
    optimizer.zero_grad
    assert_nil weight.grad
  end

  def test_every_dense_optimizer_descends_with_a_closure
    (Torch::Native::Description.names("optim") - ["SparseAdam"]).each do |name|
      weight = parameter
      optimizer = Optim.const_get(name).new([weight], lr: 0.1)
      assert_values(4.0, optimizer.step { descend(optimizer, weight) })
      assert_operator weight.abs.sum, :<, 4, name
    end
  end

  def test_groups_write_through
    first = parameter
    optimizer = Optim::Adam.new([{ params: [first], lr: 0.5 }], lr: 0.1, betas: [0.5, 0.6])
    optimizer.add_param_group(params: [parameter])
    assert_equal([0.5, 0.1], optimizer.param_groups.map { |group| group[:lr] })
    optimizer.param_groups.each { |group| group[:lr] *= 0.5 }
    descend(optimizer, first) && optimizer.step
    assert_values [[0.75] * 2] * 2, optimizer.param_groups[0][:params][0]
  end

  def test_state_resumes
    weights = [parameter, parameter]
    first, second = weights.map { |weight| Optim::Adam.new([weight], lr: 0.1) }
    descend(first, weights[0]) && first.step
    second.load_state_dict(first.state_dict)
    weights[1].data.copy!(weights[0])
    [first, second].zip(weights) { |optimizer, weight| descend(optimizer, weight) && optimizer.step }
    assert_equal(*weights)
    assert_values 2.0, second.state_dict[:state][0][:step]
  end

  def test_schedulers
    assert_equal [1.0, 1.0, 0.5, 0.5],
                 rates(Schedules::StepLR.new(Optim::SGD.new([parameter], lr: 1), step_size: 2, gamma: 0.5))
    [->(epoch) { epoch + 1 }, [proc(&:succ)]].each do |factor|
      scheduler = Schedules::LambdaLR.new(Optim::SGD.new([parameter], lr: 1), factor)
      collect
      assert_equal [1.0, 2.0, 3.0, 4.0], rates(scheduler)
    end
  end

  def test_closures_and_schedules_are_collected
    kept = Optim::SGD.new([parameter])
    assert_no_leak do
      loss = Torch.ones(1)
      kept.step { loss }
      scheduler = Schedules::LambdaLR.new(Optim::SGD.new([parameter])) { scheduler ? 1 : 2 }
    end
  end

  def test_milestones_are_saved_as_the_counter_that_python_needs
    state = Schedules::MultiStepLR.new(Optim::SGD.new([parameter]), milestones: [3, 6, 6]).state_dict
    assert_equal({ 3 => 1, 6 => 2 }, state["milestones"])
    assert_includes Torch.save_bytes(state), "collections\nCounter"
  end

  def test_clipping_and_scaling
    weight = parameter
    optimizer = Optim::SGD.new([weight], lr: 1)
    scaler = Torch::AMP::GradScaler.new(init_scale: 8)
    scaler.scale(weight.sum).backward
    scaler.unscale!(optimizer)
    assert_values 2.0, NN::Utils.clip_grad_norm!([weight], 1.0)
    assert scaler.step(optimizer)
    assert_values [[0.5] * 2] * 2, weight
  end
end
