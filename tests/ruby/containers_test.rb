# frozen_string_literal: true

require_relative "test_helper"

class ContainersTest < TorchTest
  def layers(count) = Array.new(count) { NN::ReLU.new }

  def parameters(count) = Array.new(count) { NN::Parameter.new }

  # The methods and blocks that Ruby runs.
  def work(&)
    count = 0
    TracePoint.new(:call, :c_call, :b_call) { count += 1 }.enable(&)
    count
  end

  def builders
    named = lambda { |items, &add|
      Class.new(NN::Module).new.tap do |it|
        items.each_with_index do |*pair|
          add.call(it, *pair)
        end
      end
    }
    { sequential: -> { NN::Sequential.new(layers(_1)) },
      appended: -> { layers(_1).reduce(NN::ModuleList.new, :<<) },
      inserted: ->(count) { layers(count).reduce(NN::Sequential.new) { |all, it| all.insert(all.length, it) } },
      indexed: ->(count) { NN::ModuleList.new(layers(count)).then { |all| count.times { all[_1] = all[-1 - _1] } } },
      dict: ->(count) { NN::ModuleDict.new.then { |all| count.times { all["n#{_1}"] = NN::ReLU.new } } },
      list: ->(count) { parameters(count).reduce(NN::ParameterList.new, :<<).then { |all| count.times { all[_1] } } },
      children: ->(count) { named.call(layers(count)) { |all, it, place| all.add_module("n#{place}", it) } },
      dotted: lambda { |count|
                named.call(parameters(count)) do |all, it, place|
                  all.register_parameter("a.#{place}.w", it)
                end
              } }
  end

  def test_building_takes_linear_work
    builders.each do |name, build|
      build.call(70)
      few, many = [100, 400].map { |count| work { build.call(count) } }
      assert_operator many, :<, few * 5, name
    end
  end

  def test_members_keep_the_programs_order_however_many_there_are
    random = Random.new(1)
    net = Class.new(NN::Module).new
    names = Array.new(400) do |place|
      name = random.rand < 0.3 ? place.to_s : "n#{place}"
      assigned = name.start_with?("n") && random.rand < 0.1
      assigned ? net.instance_variable_set("@#{name}", NN::ReLU.new) : net.add_module(name, NN::ReLU.new)
      name
    end
    assert_equal names, net.named_children.keys
  end

  def test_indexing_sees_an_assignment_among_many
    chain = Class.new(NN::Sequential).new(layers(100).each_with_index.to_h { |layer, place| ["n#{place}", layer] })
    chain[0]
    replaced, added = layers(2)
    chain.instance_variable_set(:@n50, replaced)
    assert_same replaced, chain[50]
    chain.instance_variable_set(:@last, added)
    assert_same added, chain[-1]
    assert_raises(Torch::Error::Index) { chain[101] }
  end

  def test_slices_are_those_of_an_array
    list = NN::ModuleList.new(all = layers(3))
    [nil, *-4..4].product([nil, *-4..4], [true, false]).map { Range.new(*_1) }.each do |range|
      assert_equal all[range] || [], list[range].to_a, range
    end
  end

  def test_a_dotted_buffer_stays_out_of_the_state
    net = NN::Module.new.register_buffer("a.b.cache", Torch.ones(1), persistent: false)
    net.a.b.cache = Torch.zeros(1)
    assert_equal [{}, ["a.b.cache"]], [net.state_dict, net.named_buffers.keys]
  end
end
