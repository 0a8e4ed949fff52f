# frozen_string_literal: true

require_relative "test_helper"
require "digest"
require "pathname"
require "socket"
require "stringio"

class FilesTest < TorchTest
  def setup
    super
    @folder = Pathname(Dir.mktmpdir)
  end

  def teardown = @folder.rmtree

  def test_nested_data_comes_back
    data = { "list" => [1, 2.5, nil, true, "naïve\0", "\xFF".b], "big" => 2**40, 3 => Torch.arange(3) }
    Torch.save(data, @folder / "data.pt")
    assert_equal data, Torch.load(@folder / "data.pt")
    Torch.save({ epoch: 3 }, stream = StringIO.new)
    assert_equal [3, 3], Torch.load(stream.tap(&:rewind)).values_at("epoch", :epoch)
  end

  def test_loaded_hashes_answer_to_symbols
    Dir.mktmpdir do |folder|
      Torch.save({ step: 3, model: { weight: Torch.ones(1) }, none: nil }, path = File.join(folder, "state.pt"))
      state = Marshal.load(Marshal.dump(Torch.load(path, mmap: true)))
      assert_equal %w[step model none], state.keys
      assert_equal [3, 3, 7], [state[:step], state.fetch(:step), state.fetch(:other, 7)]
      assert_equal [true, false, nil], [state.key?(:none), state.key?(:other), state[:other]]
      assert_values [1.0], state.dig(:model, :weight)
      assert((state in { step: 3, model: { weight: Torch::Tensor } }))
      assert_raises(ArgumentError) { Torch.load(path, mmap: true, device: "meta") }
    end
  end

  def test_safetensors
    Torch.save(state = NN::Linear.new(2, 2).state_dict, @folder / "weights.safetensors")
    assert_equal state, Torch.load(@folder / "weights.safetensors", map_location: "cpu")
  end

  def test_failures_name_their_cause
    assert_error(Torch::Error::Io, "absent.pt") { Torch.load(@folder / "absent.pt") }
    assert_error(ArgumentError, "Time") { Torch.save({ at: Time.now }, @folder / "data.pt") }
    assert_empty @folder.children
  end

  def test_a_checkpoint_goes_to_python_and_back
    model = NN::Linear.new(2, 1)
    optimizer = Torch::Optim::Adam.new(model.parameters)
    model.call(Torch.ones(2)).backward
    optimizer.step
    path = (@folder / "checkpoint.pt").to_s
    Torch.save({ model: model.state_dict, optimizer: optimizer.state_dict, step: 2**40 }, path)
    python("-c", <<~PYTHON, path)
      import sys, torch
      saved = torch.load(sys.argv[1], weights_only=True)
      model = torch.nn.Linear(2, 1)
      model.load_state_dict(saved["model"])
      torch.save(saved | {"model": model.state_dict(), "step": saved["step"] + 1}, sys.argv[1])
    PYTHON
    back = Torch.load(path)
    assert_equal [model.state_dict, optimizer.state_dict, (2**40) + 1], back.values_at(:model, :optimizer, :step)
  end

  def test_tensorboard
    writer = Torch::Utils::TensorBoard::SummaryWriter.new(@folder)
    writer.add_scalar("train/loss", 0.75, 3).add_text("note", "naïve").close
    events = File.binread(writer.path)
    ["train/loss", [0.75].pack("e"), "naïve"].each { |part| assert_includes events, part.b }
  end

  def test_downloads_are_cached_and_checked
    body = Torch.save_bytes({ "w" => Torch.ones(1) })
    name = "model-#{Digest::SHA256.hexdigest(body)[0, 8]}.pth"
    address = serving(body) do |url|
      assert_error(Torch::Error, "SHA-256") { Torch::Hub.download_url_to_file(url, @folder / "x", hash_prefix: "0000") }
      Torch::Hub.load_state_dict_from_url("#{url}/#{name}", model_dir: @folder, check_hash: true)
    end
    assert_values [1.0], Torch::Hub.load_state_dict_from_url("#{address}/#{name}", model_dir: @folder)["w"]
    assert_equal [@folder / name], @folder.children
  end

  def test_a_broken_download_leaves_the_old_file
    (@folder / "old").write("old")
    serving("short", length: 99) do |url|
      assert_raises(Torch::Error::Io) { Torch::Hub.download_url_to_file(url, @folder / "old") }
    end
    assert_equal ["old"], @folder.children.map(&:read)
    assert_raises(ArgumentError) { Torch::Hub.download_url_to_file("old", @folder / "new") }
  end

  private

  # Returns the address, at which nothing then listens.
  def serving(body, length: body.bytesize, &block)
    TCPServer.open("127.0.0.1", 0) do |server|
      thread = Thread.new { loop { answer(server.accept, body, length) } }
      "http://127.0.0.1:#{server.addr[1]}".tap(&block)
    ensure
      thread.kill.join
    end
  end

  def answer(client, body, length)
    client.gets("\r\n\r\n")
    client.write("HTTP/1.1 200 OK\r\nContent-Length: #{length}\r\n\r\n", body)
    client.close
  end
end
