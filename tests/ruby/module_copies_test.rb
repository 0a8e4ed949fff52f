# frozen_string_literal: true

require_relative "test_helper"
require "delegate"
require "logger"

# Nothing in a module's copy computes with the original's weights.
class ModuleCopiesTest < TorchTest
  class Route
    def initialize(target) = (@target = target)

    def call(input) = [@target].flatten.first.call(input)
  end

  class Net < Torch::NN::Module
    attr_reader :route, :layer

    def initialize(&)
      super(&nil)
      @layer = Torch::NN::Linear.new(1, 1)
      @gain = 0
      @route = instance_exec(@layer, &)
    end

    def forward(input) = @route.call(input)

    private

    def project(input) = @layer.call(input)

    def mute(input) = input * @gain
  end

  def assert_independent(net)
    copy = net.dup
    Torch.no_grad { copy.parameters.each(&:zero!) }
    assert_equal [0.0], copy.call(Torch.ones(1)).to_a
  end

  def test_methods_and_objects_lead_to_the_copy
    [proc { method(:project) }, proc { _1.method(:call) }, proc { Route.new(Route.new([_1])).freeze },
     proc { Route.new(_1).method(:call) }, proc { SimpleDelegator.new(_1) },
     proc { NN::Sequential.new(method(:project)) }].each do |route|
      assert_independent(net = Net.new(&route))
      refute_equal [0.0], net.call(Torch.ones(1)).to_a
    end
  end

  def test_other_objects_are_shared
    [Logger.new(nil), Route.new(NN::ReLU.new), Mutex.new].each { |it| assert_same it, Net.new { it }.dup.route }
  end

  def test_a_proc_that_uses_members_is_refused
    [proc { ->(x) { @layer.call(x) } }, proc { |child| ->(x) { [x].map { child.call(_1) } } },
     proc { ->(x) { project(x) } }, proc { ->(x) { layer.call(x) } }, proc { ->(x) { Route.new(self).call(x) } },
     proc { _1.to_proc }, proc { method(:project) >> :relu.to_proc },
     proc { Route.new(->(x) { x * parameters.first }) }].each do |route|
      assert_error(TypeError, "Net's @route") { Net.new(&route).dup }
    end
  end

  def test_a_proc_that_uses_none_is_copied
    [proc { |_child| ->(x) { x * 0 } }, proc { ->(x) { mute(x) * Float("2") } }, proc { :zero!.to_proc },
     proc { |child| child && ->(child) { [0].sum { child * _1 } } }, # rubocop:disable Lint/ShadowingOuterLocalVariable
     proc { NN::Sequential.new(->(x) { x * @gain }) }].each { |route| assert_independent Net.new(&route) }
  end

  def test_the_library_copies_a_layer_with_a_proc
    kind = Class.new(NN::TransformerEncoderLayer) do
      def initialize
        super(2, 1, 4)
        @after = NN::Sequential.new(->(x) { x * 0 })
      end

      def forward(...) = @after.call(super)
    end
    assert_values [[[0.0, 0.0]]], NN::TransformerEncoder.new(kind.new, 2).call(Torch.rand(1, 1, 2))
  end

  def test_initialize_copy_runs_and_can_replace_a_proc
    kind = Class.new(Net) do
      def initialize_copy(source)
        super
        @route = ->(x) { @layer.call(x) }
      end
    end
    assert_independent NN::Sequential.new(kind.new { ->(x) { @layer.call(x) } })
  end
end
