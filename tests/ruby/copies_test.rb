# frozen_string_literal: true

require_relative "test_helper"
require "json"
require "pp" # rubocop:disable Lint/RedundantRequireStatement
require "yaml"

class CopiesTest < TorchTest
  SERIALIZERS = { marshal: ->(it) { Marshal.load(Marshal.dump(it)) },
                  yaml: ->(it) { YAML.unsafe_load(it.to_yaml) } }.freeze
  COPIERS = { dup: :dup.to_proc, clone: :clone.to_proc, **SERIALIZERS }.freeze

  # One of each class that a program can hold without a GPU or another process.
  def handles(folder)
    layer = NN::Linear.new(2, 2)
    optimizer = Torch::Optim::SGD.new(layer.parameters)
    context = nil
    Class.new(Torch::Autograd::Function) { define_singleton_method(:forward) { |ctx, x| (context = ctx) && (x * 1) } }
         .apply(Torch.ones(1))
    [Torch.ones(2), layer.weight, Torch.ones(2).storage, Torch::Generator.new, layer, NN::Sequential.new(layer),
     optimizer, Torch::Optim::LRScheduler::StepLR.new(optimizer, 1), Torch::AMP::GradScaler.new, Data::Sampler.new(4),
     Torch::Native::TensorLoader.new([Torch.ones(2)]), Torch.capture { _1 }, layer.register_forward_hook { nil },
     context, Torch::Profiler.new, Torch::Utils::TensorBoard::SummaryWriter.new(folder)]
  end

  def each_handle(&) = Dir.mktmpdir { |folder| handles(folder).each(&) }

  def test_the_list_has_every_class
    known = Dir.mktmpdir { |folder| handles(folder) }
    others = Torch::Handle.subclasses.reject { |kind| known.any?(kind) }.map { |kind| kind.name.split("::").last }
    assert_equal %w[Event Options ProcessGroup Spelling Stream], others.sort
  end

  def test_a_copy_is_another_object_in_the_library_or_is_refused
    each_handle do |handle|
      COPIERS.each do |name, copy|
        refute_equal handle.torchc_identity, copy.call(handle).torchc_identity, "#{name} of #{handle.class}"
      rescue TypeError => e
        assert_match "a #{handle.class} cannot be", e.message
      end
    end
  end

  def test_nothing_shows_a_handle
    each_handle do |handle|
      assert_empty handle.instance_variables.grep(/torchc/)
      %i[to_yaml to_json as_json inspect pretty_inspect].each do |writer|
        refute_match(/torchc_|#{handle.torchc_id}/, handle.public_send(writer).to_s)
      rescue TypeError => e
        assert_match "a #{handle.class} cannot be", e.message
      end
    end
  end

  def test_a_document_that_names_a_handle_is_refused
    each_handle do |handle|
      assert_raises(TypeError) { YAML.unsafe_load("--- !ruby/object:#{handle.class}\ntorchc_id: #{handle.torchc_id}") }
    end
  end

  def test_tensors_are_serialized_whole
    tensors = [Torch.rand(2, 3).t, Torch.rand(2).bfloat16, tensor(2**60), Torch.ones(0, 2), tensor([1i]),
               NN::Parameter.new(Torch.ones(1)), Torch.ones(1).tap { _1.instance_variable_set(:@note, "mine") }]
    facts = ->(it) { [it.class, it.dtype, it.shape, it.to_a, it.requires_grad, it.instance_variable_get(:@note)] }
    SERIALIZERS.each_value do |copy|
      copies = Torch.scope { copy.call(tensors) }
      collect
      assert_equal tensors.map(&facts), copies.map(&facts)
      assert_equal "meta", copy.call(Torch.ones(1, device: "meta")).device.type
    end
  end

  def test_json_has_every_element
    data = { "long" => Torch.arange(2000), "one" => tensor(1.5), "on" => Torch.device("cpu") }
    assert_equal({ "long" => (0...2000).to_a, "one" => 1.5, "on" => "cpu" }, JSON.parse(JSON.pretty_generate(data)))
  end

  def test_a_copied_generator_draws_the_same_by_itself
    COPIERS.each_value do |copy|
      generator = Torch::Generator.new.manual_seed(5).tap { Torch.rand(3, generator: _1) }
      assert_equal(*[generator, copy.call(generator)].map { Torch.rand(3, generator: _1) })
    end
  end

  def test_a_copied_storage_has_its_own_bytes
    COPIERS.each_value do |copy|
      storage = copy.call((original = Torch.ones(2)).storage)
      original.zero!
      assert_values [1.0, 1.0], Torch.empty(0).set!(storage)
    end
  end

  def test_a_copied_scaler_has_its_own_scale
    COPIERS.each_value do |copy|
      scaler = Torch::AMP::GradScaler.new(init_scale: 8.0, growth_interval: 7)
      copied = copy.call(scaler)
      assert_equal scaler.state_dict, copied.state_dict
      scaler.load_state_dict(scaler.state_dict.merge("scale" => 2.0))
      assert_values [8.0], copied.scale(Torch.ones(1))
      refute_predicate copy.call(Torch::AMP::GradScaler.new(enabled: false)), :enabled?
    end
  end

  def test_a_copied_optimizer_steps_the_same_parameters_with_its_own_state
    %w[SGD Adam AdamW Adafactor Muon Rprop LBFGS].each do |name|
      weight = Torch.ones(1, 1, requires_grad: true)
      original = Torch::Optim.const_get(name).new({ "w" => weight }, lr: 0.1)
      step = ->(optimizer) { optimizer.step { optimizer.zero_grad && (weight - 9).pow(4).sum.tap(&:backward) } }
      step.call(original)
      before = Torch.save_bytes(original.state_dict)
      copy = original.dup
      assert_equal original.state_dict, copy.state_dict
      copy.param_groups[0][:lr] = 0.2
      assert weight.eql?(copy.param_groups[0][:params][0])
      step.call(copy)
      assert_equal before, Torch.save_bytes(original.state_dict), name
    end
  end

  def test_a_copied_group_is_a_plain_hash_of_the_present_options
    optimizer = Torch::Optim::SGD.new([Torch.ones(1, requires_grad: true)], lr: 0.1)
    group = optimizer.param_groups[0]
    optimizer.param_groups[0].merge!(lr: 0.5)
    [group.dup, group.clone, group.merge(momentum: 1), SERIALIZERS[:yaml].call(group)].each do |copy|
      assert_equal [Hash, 0.5], [copy.class, copy[:lr]]
      copy[:lr] = 9.0
    end
    assert_equal [0.5, 0.5], [group[:lr], JSON.parse(group.to_json)["lr"]]
    assert_equal optimizer.param_groups[0], group
  end

  def test_a_copied_loader_goes_on_by_itself
    COPIERS.each_value do |copy|
      sampler = Data::Sampler.new(6, 2, shuffle: true).tap(&:next)
      assert_equal(*[sampler, copy.call(sampler)].map { |it| [it.next, it.next] })
      loader = Data::DataLoader.new(Data::TensorDataset.new(Torch.arange(6)), batch_size: 2, shuffle: true)
      loader.load_state_dict(loader.tap(&:first).state_dict)
      rests = [loader, copy.call(loader)].map(&:to_a)
      assert_equal [2, rests.first], [rests.first.size, rests.last]
    end
  end

  def test_a_copied_module_keeps_its_singleton_methods_and_has_its_own_generator
    layer = NN::Identity.new
    layer.instance_variable_set(:@generator, Torch::Generator.new)
    def layer.forward(size) = Torch.rand(size, generator: @generator)
    assert_equal(*[layer, layer.dup].map { |it| NN::Sequential.new(it).call(3) })
  end
end
