# frozen_string_literal: true

require_relative "test_helper"
require "timeout"

class RobustnessTest < TorchTest
  Stop = Class.new(StandardError)

  def hooked(&) = NN::ReLU.new.tap { |layer| layer.register_forward_hook(&) }

  def test_long_calls_let_other_threads_run
    matrix = Torch.rand(900, 900, dtype: :double)
    Torch.mm(matrix, matrix)
    worker = Thread.new { loop { Torch.mm(matrix, matrix) } }
    Timeout.timeout(60) { Thread.pass until worker.status == "sleep" }
    assert_match(/mm/, worker.backtrace.join)
  ensure
    worker.kill.join
  end

  def test_threads_share_a_model
    model = NN::Sequential.new(NN::Linear.new(4, 4), hooked { |*, output| output + 1 }).eval
    inputs = Array.new(4) { Torch.rand(2, 4) }
    threads = inputs.map { |input| Thread.new { Array.new(50) { Torch.scope { model.call(input) } }.last } }
    inputs.zip(threads) { |input, thread| assert_equal model.call(input), thread.value }
  end

  def test_interrupted_calls_leave_nothing_behind
    matrix = Torch.rand(300, 300)
    assert_no_leak(30) do
      assert_raises(Timeout::Error) { Timeout.timeout(0.003) { loop { matrix.mm(matrix) } } }
      assert_values [2.0], Torch.ones(1) + 1
    end
  end

  def test_thread_raise_at_any_moment
    layer = hooked { nil }
    assert_no_leak(100) do
      started = Queue.new
      worker = Thread.new do
        loop { Torch.no_grad { Torch.scope { (started << 1) && layer.call(Torch.ones(2)).chunk(2) } } }
      rescue Stop
        [Torch.grad_enabled?, Torch.ones(1).torchc_scoped?]
      end
      started.pop
      worker.raise(Stop)
      assert_equal [true, false], worker.value
    end
  end

  def test_timeout_and_kill_inside_a_callback
    entered = Queue.new
    layer = hooked { (entered << 1) && sleep }
    worker = Thread.new { layer.call(Torch.ones(1)) }
    entered.pop
    assert_nil worker.kill.value
    assert_raises(Timeout::Error) { Timeout.timeout(0.05) { layer.call(Torch.ones(1)) } }
    assert_values [2.0], Torch.ones(1) + 1
  end

  def test_callbacks_see_the_callers_modes_and_variables
    Thread.current[:request] = 7
    layer = hooked { [Thread.current[:request], Torch.grad_enabled?] }
    assert_equal([7, false], Torch.no_grad { layer.call(Torch.ones(1)) })
  end

  def test_stress_and_compaction
    assert_equal "[[2.0], [2.0], [2.0]]\n", run_script(<<~RUBY)
      layer = Torch::NN::ReLU.new
      layer.register_forward_hook { |*, output| output * 2 }
      step = lambda do
        x = Torch.tensor([1.0], requires_grad: true)
        Torch.scope { layer.call(x[[0]]).sum }.backward
        x.grad.to_a
      end
      results = [step.call]
      GC.verify_compaction_references(toward: :empty)
      results << step.call
      GC.auto_compact = true
      GC.stress = 1
      results << step.call
      GC.stress = false
      p results
    RUBY
  end

  def test_exit_is_clean_as_finished_threads_expire
    assert_empty run_script(<<~RUBY)
      Array.new(40) { |place| Thread.new { Torch.live_bytes && sleep(place / 100.0) } }.each(&:join)
      sleep 2.7
    RUBY
  end

  def test_fork
    output, = ruby(<<~RUBY, "OMP_NUM_THREADS" => "2")
      require "torchc"
      layer = Torch::NN::ReLU.new
      layer.register_forward_hook { |*, output| output.sum }
      x = Torch.ones(256, 256)
      report = -> { p layer.call(x.mm(x)).to_i }
      report.call
      Process.wait(fork(&report))
      p $?.success?
    RUBY
    assert_equal %w[16777216 16777216 true], output.split
  end
end
