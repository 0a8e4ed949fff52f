# frozen_string_literal: true

require_relative "test_helper"
require "socket"

class DistributedTest < TorchTest
  NETWORK = <<~RUBY
    class Net < Torch::NN::Module
      def initialize
        super
        @layer = Torch::NN::Linear.new(3, 1)
      end

      def forward(input) = @layer.call(input).tanh
    end
  RUBY

  def free_port = TCPServer.open("127.0.0.1", 0) { |server| server.addr[1] }

  # What the source gives on each of two ranks.
  def on_both(source)
    port = free_port
    ranks = [0, 1].map do |rank|
      Thread.new { run_script(<<~RUBY) }
        group = Torch::Distributed::ProcessGroup.new("127.0.0.1", #{port}, #{rank}, 2, timeout: 60)
        result = begin #{source} end
        group.barrier
        puts JSON.generate(result)
      RUBY
    end
    ranks.map { |rank| JSON.parse(rank.value) }
  end

  def test_collectives
    results = on_both(<<~RUBY)
      own = -> { Torch.tensor([group.rank + 1]) }
      passed = own.call.tap { |it| group.rank.zero? ? group.send(it, 1) : group.receive(it, 0) }
      [own.call.tap { |it| group.all_reduce(it) }, own.call.tap { |it| group.broadcast(it, source: 1) },
       *group.all_gather(own.call), group.reduce_scatter([own.call, own.call * 10], op: :max), passed].map(&:item)
    RUBY
    assert_equal [[3, 2, 1, 2, 2, 1], [3, 2, 1, 2, 20, 1]], results
  end

  # Each step takes two batches of each shard, the first without synchronising.
  def test_shards_train_as_one_process_does_on_the_joined_batches
    results = on_both(NETWORK + <<~RUBY)
      Torch.manual_seed(0)
      data = Torch::Utils::Data::TensorDataset.new(Torch.rand(16, 3), Torch.rand(16, 1))
      train = lambda do |model, share, rank, &accumulating|
        loader = Torch::Utils::Data::DataLoader.new(data, batch_size: 4 / share, shuffle: true, num_replicas: share, rank:)
        optimizer = Torch::Optim::SGD.new(model.parameters, lr: 0.5)
        backward = ->((inputs, targets)) { Torch::NN::F.mse_loss(model.call(inputs), targets).backward }
        2.times do
          loader.each_slice(2) do |first, second|
            optimizer.zero_grad
            accumulating.call { backward.call(first) }
            backward.call(second)
            optimizer.step
          end
        end
        model.parameters.flat_map { |parameter| parameter.flatten.to_a }
      end
      Torch.manual_seed(group.rank)
      shared = Torch::NN::Parallel::DistributedDataParallel.new(Net.new, group)
      alone = shared.module.deep_dup
      GC.start
      [train.call(shared, 2, group.rank) { |&pass| shared.no_sync(&pass) }, train.call(alone, 1, 0) { |&pass| pass.call }]
    RUBY
    assert_equal results[0], results[1]
    assert_values results[0][1], tensor(results[0][0]), delta: 1e-6
  end

  def test_a_peer_that_never_joins_is_an_error
    assert_raises(Torch::Error) { Torch::Distributed::ProcessGroup.new("127.0.0.1", free_port, 0, 2, timeout: 0.2) }
  end
end
