# frozen_string_literal: true

require_relative "test_helper"

class RuntimeTest < TorchTest
  def test_devices
    cpu = Torch.device("cpu")
    second = Torch::Device.new("cuda", 1)
    assert_equal(["cpu", nil, false, "cpu"], %i[type index index? to_s].map { |name| cpu.public_send(name) })
    assert_equal(["cuda", 1, true, "cuda:1"], %i[type index index? to_s].map { |name| second.public_send(name) })
    assert_equal cpu, Torch.ones(1, device: cpu).device
    assert_equal [cpu, second], [cpu, Torch.device("cpu"), second, Torch.device("cuda:1")].uniq
    assert_equal 'device(type: "cpu")', cpu.inspect
    assert_raises(Torch::Error) { Torch.device("abacus") }
  end

  def test_seeds_give_pythons_numbers
    assert_values [0.4963, 0.7682], Torch.rand(2)
    Torch.manual_seed((2**64) - 1)
    assert_equal (2**64) - 1, Torch::Random.initial_seed
    assert_equal Torch::Random.seed, Torch::Random.initial_seed
  end

  def test_generators
    generator = Torch::Generator.new.manual_seed(0)
    state = generator.state
    assert_values [0.4963], Torch.rand(1, generator:)
    generator.state = state
    assert_values [0.4963], Torch.rand(1, generator:)
    assert_equal [0, Torch.device("cpu")], [generator.initial_seed, generator.device]
    assert_equal generator.seed, generator.initial_seed
    assert_raises(Torch::Error::Type) { generator.state = state.float }
  end

  def test_back_ends
    assert_equal Torch.show_config.include?("USE_OPENMP=ON"), Torch::Backends::OpenMP.available?
    assert_equal Torch.show_config.include?("Math Kernel Library"), Torch::Backends::MKL.available?
    refute_predicate Torch::Backends::MPS, :available?
    assert_includes Torch.parallel_info, "get_num_threads"
  end

  def test_cuda_without_a_gpu_in_sight
    output, = ruby(<<~RUBY, "CUDA_VISIBLE_DEVICES" => "")
      require "torchc"
      p [Torch::CUDA.available?, Torch::CUDA.device_count, Torch::CUDA.manual_seed(1), Torch::CUDA.manual_seed_all(1)]
    RUBY
    assert_equal "[false, 0, nil, nil]\n", output
  end

  def test_normal_distribution
    normal = Torch::Distributions::Normal.new(tensor([0.0, 10.0]), 2)
    assert_values [3.0820, 9.4131], normal.sample
    assert_equal [3, 2], normal.sample(sample_shape: [3]).shape
    assert_values [-1.6121, -14.1121], normal.log_prob(tensor(0.0))
  end

  def test_a_profile_has_its_blocks_operators_and_ranges
    Dir.mktmpdir do |folder|
      path = File.join(folder, "trace.json")
      names = -> { JSON.parse(File.read(path)).fetch("traceEvents").map { |event| event["name"] } }
      x = Torch.ones(2, 2)
      assert_values [2.0, 2.0], Torch.profile(path) { Torch.record_function(:step) { x.mm(x)[0] } }
      assert_empty %w[step aten::mm aten::select] - names.call
      assert_raises(KeyError) { Torch.profile(path) { Torch.record_function("failed") { raise KeyError } } }
      assert_equal %w[failed], names.call & %w[step failed]
      assert_error(Torch::Error, /profiler/) { Torch.profile(path) { Torch.profile("#{path}2") { x } } }
    end
  end

  def test_a_missing_library_says_how_to_get_one
    output, status = ruby("require 'torchc'", "TORCHC_LIBRARY" => "/nowhere/libtorchc.so")
    refute_predicate status, :success?
    assert_match(%r{/nowhere/libtorchc.so.*make install.*TORCHC_LIBRARY}m, output)
  end

  def test_the_library_is_found_in_a_usual_place_and_loads_silently
    folder = File.dirname(ENV.fetch("TORCHC_LIBRARY"))
    output, = ruby("require 'torchc'; p Torch.ones(1) + 1", "TORCHC_LIBRARY" => nil, "LD_LIBRARY_PATH" => folder)
    assert_equal "tensor([2.])\n", output
  end

  def test_the_gem_has_the_librarys_version_and_every_file
    folder = File.join(ROOT, "bindings/ruby")
    gem = Gem::Specification.load(File.join(folder, "torchc.gemspec"))
    assert_equal Torch.version, gem.version.to_s
    assert_empty gem.extensions
    assert_empty Dir.glob("{lib,sig}/**/*.*", base: folder) - gem.files
  end
end
