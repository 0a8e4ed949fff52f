# frozen_string_literal: true

require_relative "test_helper"

class MemoryTest < TorchTest
  MB = 1 << 20

  class Remembering < Torch::NN::Module
    attr_reader :history

    def initialize
      super
      @history = { outputs: [] }
      register_buffer("total", Torch.zeros(1))
    end

    def remember(input)
      @total += input
      @history[:outputs] << (input * 2)
    end
  end

  def assert_freed(tensor) = assert_error(Torch::Error::Handle, "Torch.scope") { tensor.item }

  def test_dropped_tensors_stay_within_the_bound
    growth = run_script(<<~RUBY).to_i
      peak = -> { File.read("/proc/self/status")[/VmHWM:\\s*(\\d+)/, 1].to_i << 10 }
      Torch.ones(1)
      before = peak.call
      x = Torch.ones(4 << 20)
      60.times { (x * 2 + x).relu }
      puts peak.call - before
    RUBY
    assert_operator growth, :<, (3 * 64 * MB) + (256 * MB)
  end

  def test_the_copies_that_stand_for_a_sparse_tensors_views_are_counted
    sparse = Torch.ones(1, 500, 500).to_sparse
    collect
    before = Torch.live_bytes
    [-> { sparse.transpose(1, 2) }, -> { sparse[0] }].each do |view|
      assert_operator Array.new(80) { view.call && (Torch.live_bytes - before) }.max, :<, 256 * MB
    end
  end

  def test_tensors_that_grew_old_are_collected_too
    collect
    before = Torch.live_bytes
    window = []
    peak = Array.new(150) do
      window = window.last(7) << Torch.empty(16 * MB, dtype: :uint8)
      Torch.live_bytes - before
    end.max
    assert_operator peak, :<, (3 * 128 * MB) + (256 * MB)
  end

  def test_a_failed_allocation_collects_and_tries_again
    output, status = ruby(<<~RUBY, "TORCHC_STOCK_KERNELS" => "1")
      require "torchc"
      bytes = ->(megabytes) { Torch.empty(megabytes << 20, dtype: :uint8) }
      kept = bytes[900]
      Thread.new { bytes[200] }.join
      size = File.read("/proc/self/status")[/VmSize:\\s*(\\d+)/, 1].to_i << 10
      Process.setrlimit(:AS, size + (100 << 20))
      p Torch.live_bytes >> 20, bytes[200].numel >> 20, (bytes[900] rescue $!.class), kept.dim
    RUBY
    assert_predicate status, :success?, output
    assert_equal %w[1100 200 Torch::Error::OutOfMemory 1], output.split
  end

  def test_calls_leave_no_handles
    layer = NN::Linear.new(2, 2)
    assert_no_leak do
      x = Torch.rand(2, 2, dtype: :float32)
      assert [x.chunk(2), x.max(0), x.to_a, x.inspect, x[[0]], 1 - x, layer.call(x), layer.state_dict,
              tensor([1i])].all?
      assert_raises(ArgumentError) { layer.call([x, Object.new]) }
      assert_raises(Torch::Error) { x.view(3) }
    end
  end

  def test_a_scope_frees_at_once
    make = -> { Torch.scope { Torch.ones(1000).requires_grad! && nil } }
    make.call
    collect
    before = [Torch.live_handles, Torch.live_bytes]
    100.times { make.call }
    assert_operator Torch.live_handles, :<=, before[0]
    assert_operator Torch.live_bytes, :<=, before[1]
  end

  def test_a_scope_keeps_its_result
    dropped = nil
    pair = Struct.new(:item)
    kept = Torch.scope do
      dropped = Torch.ones(1)
      [dropped + 1, { key: pair.new(dropped + 2) }, Data::TensorDataset.new(dropped + 3)]
    end
    collect
    assert_equal [2.0, 3.0, 4.0], [kept[0], kept[1][:key].item, kept[2][0][0]].map(&:item)
    assert_freed dropped
    assert_raises(Torch::Error::Handle) { dropped + 1 }
  end

  def test_scopes_nest_and_close_on_errors
    inner = escaped = nil
    outer = Torch.ones(1)
    assert_raises(ZeroDivisionError) do
      Torch.scope do
        inner = Torch.scope { (escaped = Torch.keep(outer * 5)) * 2 }
        assert_in_delta 10.0, inner.item
        1 / 0
      end
    end
    assert_freed inner
    assert_equal [1.0, 5.0], [outer, escaped].map(&:item)
    assert_no_leak { Torch.scope { Torch.scope { Torch.ones(1) } } }
  end

  def test_a_scope_spares_what_modules_and_optimizers_hold
    model = optimizer = memory = nil
    2.times do
      Torch.scope do
        model ||= NN::Sequential.new(NN::Linear.new(1, 2), NN::BatchNorm1d.new(2))
        optimizer ||= Torch::Optim::Adam.new(model.parameters)
        (memory ||= Remembering.new).remember(Torch.ones(1))
        model.call(Torch.rand(3, 1)).sum.backward
        optimizer.step
      end
    end
    assert_equal [2.0, 2.0, 2.0], [memory.total, *memory.history[:outputs]].map(&:item)
    assert_equal [2, 2.0], [model[1].num_batches_tracked.item, optimizer.state_dict[:state][0][:step].item]
    assert_equal [2, 1], model[0].weight.grad.shape
  end

  def test_a_scope_spares_a_subclassed_optimizers_own_tensors
    averaging = Class.new(Torch::Optim::SGD) do
      attr_reader :average

      def step = super.tap { @average = param_groups[0][:params][0].detach * 0.5 }
    end.new([NN::Parameter.new(Torch.ones(1))])
    Torch.scope { averaging.step }
    assert_values [0.5], averaging.average
  end

  def test_a_scope_is_its_fibers_alone
    assert_values([1.0], [].tap { |made| Torch.scope { Fiber.new { made << Torch.ones(1) }.resume && nil } }.first)
  end
end
