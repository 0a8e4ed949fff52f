# frozen_string_literal: true

require_relative "test_helper"

# A `forward` or a `call` that one module gets later runs, whoever calls the module.
class OverridesTest < TorchTest
  WAYS = [->(mod, mixin) { mod.extend(mixin) }, ->(mod, mixin) { mod.singleton_class.prepend(mixin) },
          ->(mod, mixin) { mod.singleton_class.include(Module.new { include mixin }) },
          ->(mod, mixin) { (class << mod; self; end).prepend(mixin) }].freeze

  def each_override
    WAYS.product(%i[forward call]) do |way, name|
      mixin = Module.new { define_method(name) { |input| super(input, &nil) + 100 } }
      yield ->(mod) { mod.tap { way.call(mod, mixin) } }
    end
  end

  def test_parents_hooks_and_copies_run_it_once
    each_override do |override|
      layer = override.call(NN::Identity.new)
      parent = NN::Sequential.new(layer)
      [parent, parent.dup].each { assert_values [100.0], _1.call(Torch.zeros(1)) }
      [layer, parent].each { |mod| mod.register_forward_hook { |_, _, output| output + 1 } }
      assert_values [101.0], layer.call(Torch.zeros(1))
      assert_values [102.0], parent.call(Torch.zeros(1))
    end
  end

  def test_a_parent_in_the_library_runs_it_once
    each_override do |override|
      parent = NN::TransformerEncoderLayer.new(2, 1, 4, dropout: 0.0)
      before = parent.call(input = Torch.rand(1, 1, 2))
      override.call(parent.norm2)
      assert_close before + 100, parent.call(input)
      parent.norm2.register_forward_hook { |_, _, output| output + 1 }
      assert_close before + 101, parent.call(input)
    end
  end

  def test_a_capture_records_again
    each_override do |override|
      [NN::ReLU, Class.new(NN::ReLU)].map(&:new).each do |layer|
        step = Torch.capture(NN::Sequential.new(layer))
        4.times { step.call(Torch.ones(1)) }
        override.call(layer)
        4.times { assert_values [101.0], step.call(Torch.ones(1)) }
      end
    end
  end

  def test_other_methods_leave_a_layer_to_the_library
    WAYS.each { |way| assert_predicate NN::ReLU.new.tap { way.call(_1, Comparable) }, :torchc_plain? }
  end
end
