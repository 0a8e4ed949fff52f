# frozen_string_literal: true

require_relative "test_helper"

class CaptureTest < TorchTest
  class Net < Torch::NN::Module
    def initialize
      super
      @hidden = Torch::NN::Linear.new(3, 8)
      @out = Torch::NN::Linear.new(8, 1)
    end

    def forward(input)
      @out.call(Torch::NN::F.dropout(@hidden.call(input).relu, p: 0.5, training: @training))
    end
  end

  # The losses, the last weights, and how often Ruby's step ran.
  def train
    Torch.manual_seed(1)
    model = Net.new
    optimizer = Torch::Optim::Adam.new(model.parameters, lr: 0.1)
    schedule = Torch::Optim::LRScheduler::StepLR.new(optimizer, step_size: 3)
    runs = 0
    step = yield(lambda do |inputs, targets|
      runs += 1
      model.zero_grad
      loss = F.mse_loss(model.call(inputs), targets).tap(&:backward)
      NN::Utils.clip_grad_norm!(model.parameters, 0.8)
      loss.tap { optimizer.step }
    end)
    losses = Array.new(8) { Torch.scope { step.call(Torch.rand(4, 3), Torch.rand(4, 1)) }.tap { schedule.step } }
    [Torch.stack(losses), model.hidden.weight, runs]
  end

  def test_a_replayed_training_step_trains_as_the_block_does
    eager = train(&:itself)
    replayed = train { |step| Torch.capture(&step) }
    2.times { |place| assert_close eager[place], replayed[place] }
    assert_equal [8, 2], [eager.last, replayed.last]
  end

  def test_only_a_step_that_gives_one_tensor_takes_the_short_way
    total = Torch.zeros(1)
    one = Torch.ones(1)
    single, pair = [proc { total.add!(_1) * 1 }, proc { [total.add!(_1) * 1, one * 1] }].map { Torch.capture(_1) }
    assert_nil single.try_replay([one])
    3.times { [single, pair].each { |step| step.call(one) } }
    assert_nil pair.try_replay([one])
    (2..20).each { |size| assert_nil single.try_replay([Torch.ones(size)]) }
    assert_values [7.0], single.try_replay([one])
    assert_equal([2, 1], [single, pair].map { |step| step.stats["replays"] })
  end

  def test_a_view_that_reads_its_place_from_a_tensor_is_refused
    step = Torch.capture { |input, start| input.narrow(0, start, 1) }
    assert_error(Torch::Error, "on the host") { step.call(Torch.ones(2), tensor(1)) }
  end

  def test_a_captured_module_lives_on_and_records_new_shapes_again
    model = nil
    apart { model = Torch.capture(NN::Sequential.new(->(x) { x * 2 })) }
    collect
    inputs = [2, 2, 2, 2, 3].map { |size| Torch.rand(size) }
    inputs.zip(inputs.map(&model), inputs.map(&NN::Identity.new)) { |_, output, input| assert_close input * 2, output }
    assert_equal [3, 2], model.stats.values_at(:recordings, :replays)
  end

  def test_arguments_and_results_keep_their_structure
    step = Torch.capture { |batch, scale| { sum: (batch[:x] * scale).sum, parts: batch[:x].chunk(2) } }
    results = [2, 2, 2, 3].each_with_index.map { |scale, fill| step.call({ x: Torch.ones(2) * fill }, scale) }
    assert_equal([0.0, 4.0, 8.0, 18.0], results.map { |result| result[:sum].item })
    assert_equal [[2.0], [2.0]], results[2][:parts].map(&:to_a)
  end

  def test_what_a_replay_would_get_wrong_is_refused
    assert_error(Torch::Error, "host") { Torch.capture { |x| x * x.item }.call(Torch.ones(1)) }
    assert_error(Torch::Error, "host") { Torch.capture { |x| x + tensor([1.0]) }.call(Torch.ones(1)) }
    assert_error(ArgumentError, "Symbol") { Torch.capture { |x, _mode| x }.call(Torch.ones(1), :train) }
    assert_raises(KeyError) { Torch.capture { raise KeyError }.call }
  end

  def test_captures_are_collected
    assert_no_leak do
      step = Torch.capture { |x| step && (x + 1) }
      3.times { step.call(Torch.ones(1)) }
    end
  end
end
