# frozen_string_literal: true

require_relative "test_helper"

class ProcessTest < TorchTest
  # The hook waits for the main thread, as any hook does for the GVL while that thread forks.
  def beside_a_hook(registration, source)
    run_script(<<~RUBY)
      entered, over = Queue.new, Queue.new
      weight = Torch.ones(2, requires_grad: true)
      weight.#{registration} { entered << true; over.pop; nil }
      worker = Thread.new { weight.sum.backward }
      entered.pop
      #{source}
      over << true
      worker.join
    RUBY
  end

  def test_a_child_works_beside_a_hook
    output = beside_a_hook("register_hook", <<~RUBY)
      p system("true")
      Process.wait(fork { p (Torch.ones(300, 300) * 2).sum.item })
      p $?.success?
    RUBY
    assert_equal %w[true 180000.0 true], output.split
  end

  def test_a_child_gets_errors_beside_a_hook_that_holds_a_lock
    output = beside_a_hook("register_post_accumulate_grad_hook", <<~RUBY)
      Process.wait(fork do
        Torch.ones(2)
      rescue Torch::Error => e
        puts e.message
      end)
    RUBY
    assert_match(/was forked while/, output)
  end

  def test_exit_beside_threads_that_compute
    output, status = ruby(<<~RUBY)
      require "torchc"
      begun = Queue.new
      weight = Torch.ones(8, 3, 5, 5, requires_grad: true)
      weight.register_hook { begun << true; nil }
      2.times { Thread.new { loop { Torch.conv2d(Torch.ones(2, 3, 64, 64), weight).sum.backward } } }
      at_exit { p Torch.ones(3).sum.item }
      begun.pop
      exit 42
    RUBY
    assert_equal ["3.0\n", 42], [output, status.exitstatus]
  end
end
