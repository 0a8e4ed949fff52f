# frozen_string_literal: true

require_relative "test_helper"
require "delegate"
require "logger"
require "ostruct"

# A capture gives what running the step gives, whatever is assigned to the modules that it uses.
class CaptureMembersTest < TorchTest
  Settings = Struct.new(:shift)

  class Options
    attr_accessor :power
  end

  module Scaled
    attr_accessor :scale
  end

  class Net < Torch::NN::Module
    include Scaled

    attr_accessor :weight, :head, :mean, :mask, :late
    attr_reader :stages, :table, :mode, :settings, :options

    def initialize
      super
      @weight = Torch::NN::Parameter.new(Torch.ones(2))
      @head = Torch::NN::Linear.new(2, 2)
      register_buffer("mean", Torch.zeros(2))
      @mask = Torch.ones(2)
      @scale = 2
      @stages = [Torch::NN::Identity.new]
      @table = { gains: [1.0] }
      @mode = +"plain"
      @settings = Settings.new(0)
      @options = Options.new.tap { _1.power = 1 }
    end

    def forward(input) = @stages.reduce(encode(input)) { |flowing, stage| stage.call(flowing) }

    def encode(input)
      output = @head.call((input - @mean) * @weight * @mask) * @scale * @table[:gains].first
      ((output + @settings.shift + (@late || 0))**@options.power) * @mode.size
    end
  end

  class Stateful < Torch::NN::Module
    def initialize(&rule)
      super(&nil)
      register_buffer("mean", Torch.zeros(2))
      @total = Torch.zeros(2)
      @count = 0
      @rule = rule
    end

    def forward(input) = instance_exec(input, &@rule)
  end

  CHANGES = [
    -> { _1.weight = NN::Parameter.new(Torch.rand(2)) }, -> { _1.head = NN::Linear.new(2, 2) },
    -> { _1.mean = Torch.rand(2) }, -> { _1.mask = Torch.rand(2) }, -> { _1.scale = 3 }, -> { _1.late = 1 },
    -> { _1.instance_eval { @scale = 5 } }, -> { _1.stages << NN::Tanhshrink.new }, -> { _1.table[:gains][0] = 2.0 },
    -> { _1.mode << "er" }, -> { _1.settings.shift = 1 }, -> { _1.options.power = 2 },
    -> { _1.head.bias = NN::Parameter.new(Torch.rand(2)) }
  ].freeze

  # The block gets a function that captures a step, or else leaves it as it is, and returns tensors.
  def assert_as_eager
    eager, captured = [:itself.to_proc, ->(step) { Torch.capture(step) }].map do |wrap|
      Torch.manual_seed(0)
      Torch.stack(yield(wrap)).detach
    end
    assert_operator ((eager - captured).abs / (eager.abs + 1)).max.item, :<, 1e-5
  end

  def calls(step, count = 4) = Array.new(count) { step.call(Torch.rand(2)) }

  def test_assignments_between_calls
    [:itself.to_proc, ->(net) { net.method(:encode) }, ->(net) { ->(x) { x * net.instance_variable_get(:@scale) } },
     ->(net) { net.instance_eval { -> { @scale } }.then { |scale| ->(x) { x * scale.call } } },
     ->(net) { NN::Sequential.new(NN::Sequential.new(net)) }, ->(net) { ->(x) { net.encode(x) } },
     ->(net) { ->(x) { (x * net.weight * net.scale) + net.head.bias } },
     ->(net) { net.instance_eval { ->(x) { x * @scale * @mask } } }].each do |step_of|
      assert_as_eager do |wrap|
        step = wrap.call(step_of.call(net = Net.new))
        calls(step) + CHANGES.flat_map { |change| change.call(net).then { calls(step) } }
      end
    end
  end

  def test_assignments_within_the_step
    [->(x) { @mean = (@mean * 0.9) + x }, ->(x) { @total += x }, ->(x) { x * (@count += 1) },
     ->(x) { (x - @total).tap { @total = x } }, ->(x) { ((@seen ||= []) << x).sum },
     ->(x) { x - (@first ||= x) }].each do |rule|
      capture_io { assert_as_eager { |wrap| calls(wrap.call(Stateful.new(&rule)), 7) } }
    end
  end

  def test_a_step_that_is_never_replayed_says_why_once
    step = Torch.capture(Stateful.new { |x| @total += x })
    assert_equal 1, capture_io { calls(step, 9) }.last.scan("Stateful's @total").size
  end

  def holding(held, &) = Stateful.new(&).tap { _1.instance_variable_set(:@held, held) }

  def nest(kind, depth, core = 1) = depth.times.reduce(core) { |inner, _| kind.new.tap { _1.power = inner } }

  def test_changes_at_any_depth
    [Options, OpenStruct].product([4, 9]) do |kind, depth| # rubocop:disable Style/OpenStructUse
      assert_as_eager do |wrap|
        outer = nest(kind, depth, core = nest(kind, 1))
        @step = wrap.call(holding(outer) { |x| x * (0..depth).reduce(@held) { |it, _| it.power } })
        calls(@step) + (core.power = 3).then { calls(@step) }
      end
      assert_equal 4, @step.stats["replays"]
    end
  end

  def test_a_proc_of_a_deep_object
    assert_as_eager do |wrap|
      outer = nest(Options, 5, core = nest(Options, 1))
      step = wrap.call(holding([core.instance_eval { -> { @power } }, outer]) { |x| x * @held.first.call })
      calls(step) + (core.power = 3).then { calls(step) }
    end
  end

  def test_changes_that_eql_does_not_see
    [[-> { Hash.new(1.0) }, -> { _1.default = 2.0 }], [-> { SimpleDelegator.new([1.0]) }, -> { _1[0] = 2.0 }],
     [-> { [0.0] }, -> { _1[0] = -0.0 }], [-> { [[0.0]] }, -> { _1[0] = [-0.0] }]].each do |make, change|
      assert_as_eager do |wrap|
        step = wrap.call(holding(held = make.call) { |x| x * Math.atan2([@held[0]].flatten.first, -1) })
        calls(step) + change.call(held).then { calls(step) }
      end
    end
  end

  def test_a_source_of_values_is_read_each_time
    [[-> { Random.new(1) }, :rand], [-> { (1..).each }, :next], [-> { 1.step }, :next],
     [-> { Queue.new(1..9) }, :pop], [-> { (1..).each.method(:next) }, :call]].each do |make, draw|
      _, warning = capture_io do
        assert_as_eager { |wrap| calls(wrap.call(holding(make.call) { |x| x * @held.public_send(draw) }), 7) }
      end
      assert_match "Stateful's @held", warning
    end
  end

  def test_too_much_to_watch_is_not_replayed
    rows = Array.new(10_001) { Object.new }
    step = Torch.capture(holding(nest(Options, 3, rows)) { |x| x * 2 })
    assert_match(/@held.* too many/, capture_io { calls(step, 5) }.last)
    assert_equal 0, step.stats["replays"]
  end

  def test_what_the_step_does_not_read_keeps_it_replayed
    rows = Array.new(20_000) { nest(Options, 1) }
    held = [Logger.new($stderr), $stdout, Mutex.new, -> {}, (1..).each, Random.new, Queue.new,
            (1..20_000).to_h { [_1.to_s, _1] }, nest(Options, 3, rows)]
    step = Torch.capture(holding(held) { |x| x * 2 })
    6.times { |turn| calls(step, 1).then { rows[turn].power = held[4].next } }
    assert_equal 4, step.stats["replays"]
  end

  def test_a_module_that_the_step_makes_is_no_change
    step = Torch.capture { |x| NN::Lambda.new(:relu.to_proc).call(x) }
    refute_match "Lambda's", capture_io { calls(step, 9) }.last
  end

  def test_state_that_is_made_once_or_written_in_place_is_replayed
    [->(x) { x * (@cache ||= Torch.ones(2)) }, ->(x) { (@total = @total.add!(x)) * 1 }].each do |rule|
      assert_as_eager { |wrap| calls(@step = wrap.call(Stateful.new(&rule)), 7) }
      assert_operator @step.stats["replays"], :>=, 4
    end
  end

  def test_a_method_of_one_module_alone_is_watched
    assert_as_eager do |wrap|
      layer = NN::Identity.new
      layer.singleton_class.attr_accessor(:scale)
      step = wrap.call(->(x) { x * layer.scale })
      [2, 3].flat_map { |scale| (layer.scale = scale).then { calls(step) } }
    end
  end

  def test_a_step_sees_the_real_arity_of_a_method
    net = Net.new
    assert_as_eager { |wrap| calls(wrap.call(->(x) { x * net.method(:encode).arity })) }
  end

  def test_recording_leaves_methods_as_they_were
    assert_raises(KeyError) { Torch.capture { raise KeyError }.call }
    assert_equal Net, Net.instance_method(:encode).owner
  end

  def test_other_modules_assignments_keep_the_recordings
    net, other = Array.new(2) { Net.new }
    step = Torch.capture(net)
    6.times { |scale| calls(step, 1).then { other.scale = scale } }
    assert_equal [2, 4], step.stats.values_at(:recordings, :replays)
    net.scale = 7
    assert_nil step.try_replay([Torch.ones(2)])
    calls(step)
    assert_equal [4, 6], step.stats.values_at(:recordings, :replays)
  end
end
