# frozen_string_literal: true

require_relative "test_helper"

class OutOfMemoryTest < TorchTest
  Repeatable = Torch::Native::Repeatable

  # `pressed` runs its block with room for its tensors only once the garbage is collected.
  PRESSURE = <<~RUBY
    NN = Torch::NN
    Torch.num_threads = 1
    $collectors = []
    Torch::Native::Memory.singleton_class.prepend(Module.new do
      def reclaim = super.tap { $collectors.push(Thread.current) }
    end)
    def pressed
      held = []
      Thread.new { held << Torch.empty(400 << 20, dtype: :uint8) && nil }.join
      Process.setrlimit(:AS, (File.read("/proc/self/statm").to_i * 4096) + (100 << 20), Process::RLIM_INFINITY)
      held.clear
      $collectors.clear
      yield.tap { abort "no allocation waited for a collection" if $collectors.all?(Thread.current) }
    ensure
      Process.setrlimit(:AS, Process::RLIM_INFINITY)
    end
  RUBY

  FORWARD = <<~RUBY
    def effects
      Torch.manual_seed(0)
      hooks = 0
      model = NN::Sequential.new(NN::LeakyReLU.new(0.5, inplace: true), NN::BatchNorm2d.new(1), NN::Dropout.new,
                                 NN::Upsample.new(scale_factor: 3000))
      model[0].register_forward_hook { (hooks += 1) && nil }
      input = Torch.tensor([[[[-8.0, 1], [2, 3]]]])
      Torch.no_grad { yield -> { Torch.scope { model.call(input).numel } } }
      [input.to_a, model.state_dict, hooks, Torch.rand(1)]
    end
  RUBY

  def run_pressed(source)
    output, status = ruby("require 'torchc'\n#{PRESSURE}#{FORWARD}#{source}", "TORCHC_STOCK_KERNELS" => "1")
    assert_predicate status, :success?, output
    output
  end

  def test_a_forward_pass_has_each_effect_once
    assert_equal "true\ntrue\n", run_pressed(<<~RUBY)
      expected = effects(&:call)
      p expected == effects { pressed(&_1) }
      $stdout.flush
      Process.wait(fork { p expected == effects { pressed(&_1) } })
    RUBY
  end

  def test_a_backward_pass_and_a_random_operator_go_on
    assert_equal "[1.0]\ntrue\n", run_pressed(<<~RUBY)
      weight = Torch.ones(1, requires_grad: true)
      loss = weight.expand(40 << 20).narrow(0, 0, 1).sum
      pressed { loss.backward }
      p weight.grad.to_a
      draw = -> { Torch.manual_seed(1) && Torch.scope { NN::F.dropout(Torch.ones(1).expand(30 << 20)).numel } && Torch.rand(1) }
      p draw.call == pressed(&draw)
    RUBY
  end

  # What follows decides on a GPU, whose allocations cannot wait.

  def repeatable(namespace, name)
    Torch::Native::Description.overloads(namespace, name).map { |entry| Repeatable.function?(entry) }
  end

  def test_only_functions_without_effects_run_again
    %w[add_ dropout bernoulli batch_norm native_batch_norm instance_norm rrelu lstm multinomial normal
       scaled_dot_product_attention].each { |name| assert_equal [false], repeatable("aten", name).uniq, name }
    %w[relu dropout2d embedding gumbel_softmax fractional_max_pool2d multi_head_attention_forward
       triplet_margin_with_distance_loss].each do |name|
      assert_equal [false], repeatable("functional", name).uniq,
                   name
    end
    %w[empty matmul randn].each { |name| assert repeatable("aten", name).first, name }
  end

  def test_only_modules_without_effects_run_again
    chain = ->(*layers) { NN::Sequential.new(NN::Linear.new(1, 1), *layers) }
    assert Repeatable.forward?(chain.call(NN::ReLU.new))
    [NN::Dropout.new, NN::BatchNorm1d.new(1), NN::Linear.new(1, 1).tap { NN::Utils.spectral_norm(_1) }].each do |layer|
      assert_equal [false, true], [Repeatable.forward?(chain.call(layer)), Repeatable.forward?(chain.call(layer).eval)]
    end
    [NN::ReLU.new(inplace: true), NN::Embedding.new(1, 1, max_norm: 1), NN::FractionalMaxPool2d.new(1, output_size: 1),
     NN::ReLU.new.tap { |it| it.register_forward_hook { nil } }, ->(x) { x }].each do |layer|
      refute Repeatable.forward?(chain.call(layer).eval), layer.inspect
    end
  end
end
