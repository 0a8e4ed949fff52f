# frozen_string_literal: true

require_relative "test_helper"
require "stringio"
require "yaml"

class RoundTripTest < TorchTest
  SAMPLES = File.join(ROOT, "tests/io/round_trip.py")

  def again(data) = Torch.load_bytes(Torch.save_bytes(data))

  def test_a_file_from_python_loses_nothing
    Dir.mktmpdir do |folder|
      python(SAMPLES, "write", path = File.join(folder, "all.pt"))
      loaded = Torch.scope { Torch.load(path) }
      assert_equal [[0.9, 0.999], (2**2030) - 1],
                   [loaded.dig(:optimizer, :param_groups, 0, :betas), loaded[:integers][-6]]
      assert_equal %i[float16 bool sparse strided], loaded[:constants].first(4)
      assert_instance_of NN::Parameter, loaded[:parameters].first
      loaded["model"] = loaded["model"].merge("0.bias" => loaded["model"]["0.bias"].dup)
      assert_equal ["float16", :int8], again(loaded[:constants].dup.fill("float16", 2, 1).fill(:int8, 3, 1))[2, 2]
      Torch.save(loaded.dup, path)
      python(SAMPLES, "check", path)
    end
  end

  def test_a_lone_string_keeps_its_type_and_yaml_shows_only_data
    values = "[bytearray(b'ab'), numpy.str_('ab'), collections.defaultdict(int, a=1), {'a': torch.strided}]"
    each = "import collections, numpy, sys, torch\nfor value, path in zip(#{values}, sys.argv[1:]): "
    Dir.mktmpdir do |folder|
      paths = Array.new(4) { File.join(folder, "#{_1}.pt") }
      python("-c", "#{each}torch.save(value, path)", *paths)
      loaded = paths.map { |path| Torch.load(path).tap { Torch.save(_1, path) } }
      assert_equal ["ab".b, "ab", { "a" => 1 }, { "a" => :strided }].map(&:to_yaml), loaded.map(&:to_yaml)
      python("-c", "#{each}assert repr(torch.load(path, weights_only=False)) == repr(value), path", *paths)
    end
  end

  def test_rubys_own_data
    data = [2**100, -(2**64), :bfloat16, Torch::Tuple[1, [2]], { [1, 2] => 3 }]
    assert_equal data, again(data)
    assert_equal [Torch::Tuple, Array], again([Torch::Tuple[1], [1]]).map(&:class)
    assert_equal({ "int8" => %w[relu sparse long] }, again({ int8: %i[relu sparse long] }))
  end

  def test_binary_strings_are_bytes
    strings = ["abc".b, "".b, "\xFF".b, "abc"]
    assert_equal strings.map(&:encoding), again(strings).map(&:encoding)
    hooked = NN::Identity.new.tap { |it| it.register_forward_hook { nil } }
    assert_equal Encoding::BINARY, hooked.call("abc".b).encoding
    file = Torch.save_bytes({ "w" => Torch.zeros(4) }, "safetensors")
    assert_predicate file, :ascii_only?
    assert_values [0.0] * 4, Torch.load(StringIO.new(file))["w"]
  end

  def test_binary_strings_of_ascii_serve_as_text
    Dir.mktmpdir do |folder|
      path = File.join(folder, "weights.safetensors").b
      layer = NN::Conv1d.new(1, 1, 1, padding_mode: "zeros".b)
      Torch.save_safetensors(layer.state_dict.transform_keys(&:b), path, { "a".b => "b".b })
      assert_equal({ "a" => "b" }, Torch.load_metadata(path))
      assert_empty layer.load_state_dict(Torch.load(path, device: "cpu".b).transform_keys(&:b))[:missing_keys]
      layer.padding_mode = "reflect".b
      assert_equal ["reflect", Encoding::UTF_8], [layer.padding_mode, layer.padding_mode.encoding]
    end
  end

  def test_keys_that_ruby_cannot_tell_apart_are_refused
    Dir.mktmpdir do |folder|
      python("-c", "import sys, torch; torch.save({'a': 1, b'a': 2}, sys.argv[1])", path = File.join(folder, "keys.pt"))
      assert_error(Torch::Error::Value, "two keys") { Torch.load(path) }
    end
  end
end
