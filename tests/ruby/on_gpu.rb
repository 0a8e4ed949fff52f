# frozen_string_literal: true

require_relative "test_helper"

# `make test-cuda-ruby` runs these.
class GpuTest < TorchTest
  MB = 1 << 20

  def test_dropped_tensors_stay_within_the_bound
    stats = run_script(<<~RUBY)
      x = Torch.ones(16 << 20, device: "cuda")
      500.times { (x * 2 + x).relu }
      puts Torch::CUDA.memory_stats.values_at("allocated_bytes.all.peak", "reserved_bytes.all.peak")
    RUBY
    puts "peak MB, allocated and reserved: #{stats.split.map { Integer(_1) / MB }}"
    stats.split.each { |peak| assert_includes (256 * MB)..((3 * 256 * MB) + (256 * MB)), Integer(peak) }
  end

  def test_a_failed_allocation_collects_and_tries_again
    output = run_script(<<~RUBY)
      gigabyte = -> { Torch.empty(1 << 30, dtype: :uint8, device: "cuda") }
      kept = []
      begin
        loop { kept << gigabyte.call }
      rescue Torch::Error::OutOfMemory
        Thread.new { kept.shift(2) && nil }.join
      end
      p gigabyte.call.numel >> 30, Torch::CUDA.memory_stats["num_ooms"] > 1
    RUBY
    assert_equal %w[1 true], output.split
  end

  def test_training_equals_that_on_the_cpu
    losses = %w[cpu cuda].map do |device|
      Torch.manual_seed(0)
      model = NN::Sequential.new(NN::Linear.new(4, 8), NN::ReLU.new, NN::Linear.new(8, 1)).to(device)
      inputs, targets = [4, 1].map { |width| Torch.randn(16, width).to(device) }
      adam = Torch::Optim::Adam.new(model.parameters, lr: 0.05)
      Array.new(20) do
        adam.zero_grad
        F.mse_loss(model.call(inputs), targets).tap(&:backward).tap { adam.step }.item
      end
    end
    assert_values losses.first, tensor(losses.last), delta: 1e-3
    assert_operator losses.last.last, :<, losses.last.first
  end
end
