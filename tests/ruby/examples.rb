# frozen_string_literal: true

require_relative "test_helper"
require "socket"

class ExamplesTest < TorchTest
  def example(name) = File.join(ROOT, "examples/ruby", name)

  def test_training
    Dir.mktmpdir do |folder|
      output, status = Open3.capture2e(*RUBY, example("train.rb"), File.join(ROOT, "examples/data/digits.safetensors"),
                                       folder)
      assert_predicate status, :success?, output
      assert_operator output.scan(/accuracy ([\d.]+)/).last.first.to_f, :>, 0.9
      assert_includes File.binread(Dir[File.join(folder, "events.*")].first), "accuracy"
      assert_includes Torch.load(File.join(folder, "checkpoint.pt"))[:model], "conv.weight"
    end
  end

  def test_serving
    Dir.mktmpdir do |folder|
      path = File.join(folder, "model.pt2")
      sample = JSON.parse(python(example("export.py"), path))
      answers = ask_server(path, [JSON.generate(sample["input"]), "[[1, 2]]", "not JSON"])
      assert_values sample["output"], tensor(answers.first["output"])
      assert_equal [["error"]] * 2, answers.drop(1).map(&:keys)
    end
  end

  private

  def ask_server(path, requests)
    Open3.popen2(*RUBY, example("serve.rb"), path, "0") do |_, output, server|
      TCPSocket.open("127.0.0.1", output.gets[/\d+$/]) do |client|
        requests.map { |request| client.puts(request) || JSON.parse(client.gets) }
      end
    ensure
      Process.kill("TERM", server.pid)
    end
  end
end
