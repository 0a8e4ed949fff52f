# frozen_string_literal: true

# The same training as examples/c/digits.c, with the same losses.
#   ruby digits.rb ../data/digits.safetensors weights.safetensors
#   torchrun --no-python --nproc-per-node=2 ruby digits.rb ../data/digits.safetensors weights.safetensors

require "torchc"

NN = Torch::NN

abort "usage: digits.rb DATA.safetensors WEIGHTS.safetensors [EPOCHS]" unless ARGV.size.between?(2, 3)
Torch.manual_seed(0)
digits = Torch.load(ARGV[0])
images = digits["images"].unsqueeze(1) / 16
labels = digits["labels"]
held_out = (Torch.arange(labels.numel) % 5).eq(0)

model = NN::Sequential.new(
  NN::Conv2d.new(1, 16, 3, padding: 1), NN::ReLU.new, NN::Conv2d.new(16, 32, 3, padding: 1), NN::ReLU.new,
  NN::MaxPool2d.new(2), NN::Flatten.new, NN::Linear.new(512, 10)
)
optimizer = Torch::Optim::Adam.new(model.parameters, lr: 3e-3)
training = Torch::Utils::Data::TensorDataset.new(images[~held_out], labels[~held_out])

# Under torchrun, each process takes a share of every batch, and backward averages them.
group = Torch::Distributed::ProcessGroup.from_environment if ENV.key?("WORLD_SIZE")
trained = group ? NN::Parallel::DistributedDataParallel.new(model, group) : model
rank, processes = group ? [group.rank, group.world_size] : [0, 1]
loader = Torch::Utils::Data::DataLoader.new(training, batch_size: 32 / processes, shuffle: true, drop_last: true,
                                                      num_replicas: processes, rank:)

1.upto(Integer(ARGV.fetch(2, 20))) do |epoch|
  total = loader.sum do |inputs, targets|
    loss = NN::F.cross_entropy(trained.call(inputs), targets)
    optimizer.zero_grad
    loss.backward
    optimizer.step
    loss.item
  end
  puts format("epoch %<epoch>2d: loss %<loss>.6f", epoch:, loss: total / loader.size) if rank == 0
end
exit unless rank == 0

Torch.save(model.state_dict, ARGV[1], format: "safetensors")
puts "saved #{ARGV[1]}"
guesses = Torch.no_grad { model.eval.call(images[held_out]).argmax(1) }
puts format("test accuracy: %.4f", guesses.eq(labels[held_out]).double.mean.item)
