# frozen_string_literal: true

# Serves a model that Python exported. Each line from a client is a batch as JSON, and gets one line back.
#   python export.py model.pt2
#   ruby serve.rb model.pt2 4000
#   echo '[[0.1, 0.2, 0.3, 0.4], [1, 2, 3, 4]]' | nc localhost 4000

require "json"
require "socket"
require "torchc"

MAX_REQUEST_BYTES = 1 << 20

# The model runs without the GVL, so clients are served in parallel.
def answer(model, request)
  Torch.scope do
    input = Torch.tensor(JSON.parse(request), dtype: :float32)
    JSON.generate(output: Torch.inference_mode { model.call(input) }.to_a)
  end
rescue JSON::JSONError, Torch::Error, ArgumentError, RangeError => e
  JSON.generate(error: e.message.scrub)
end

abort "usage: serve.rb MODEL_FILE PORT" unless ARGV.size == 2
model = Torch::Model.load(ARGV[0])
server = TCPServer.new("127.0.0.1", Integer(ARGV[1]))
puts "listening on port #{server.addr[1]}"
$stdout.flush

loop do
  Thread.new(server.accept) do |client|
    client.each_line(MAX_REQUEST_BYTES) { |request| client.puts answer(model, request) }
  ensure
    client.close
  end
end
