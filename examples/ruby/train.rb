# frozen_string_literal: true

# Trains a small network on handwritten digits, and logs it for TensorBoard.
#   ruby train.rb ../data/digits.safetensors runs/digits
#   tensorboard --logdir runs

require "torchc"

# A convolution and two linear layers, for 8x8 images.
class Classifier < Torch::NN::Module
  F = Torch::NN::F

  def initialize
    super
    @conv = Torch::NN::Conv2d.new(1, 16, 3, padding: 1)
    @hidden = Torch::NN::Linear.new(16 * 4 * 4, 64)
    @dropout = Torch::NN::Dropout.new(p: 0.1)
    @scores = Torch::NN::Linear.new(64, 10)
  end

  def forward(images)
    features = F.max_pool2d(F.relu(@conv.call(images)), 2).flatten(1)
    @scores.call(@dropout.call(F.relu(@hidden.call(features))))
  end
end

def train(model, optimizer, loader)
  model.train
  loader.sum do |images, labels|
    optimizer.zero_grad
    loss = Torch::NN::F.cross_entropy(model.call(images), labels)
    loss.backward
    optimizer.step
    loss.item / loader.size
  end
end

def accuracy(model, loader)
  model.eval
  right = Torch.no_grad { loader.sum { |images, labels| model.call(images).argmax(1).eq(labels).sum.item } }
  right.fdiv(loader.dataset.size)
end

abort "usage: train.rb DIGITS_FILE OUTPUT_FOLDER" unless ARGV.size == 2
digits = Torch.load(ARGV[0])
Torch.manual_seed(1)

dataset = Torch::Utils::Data::TensorDataset.new(digits["images"].unsqueeze(1) / 16.0, digits["labels"])
training, testing = Torch::Utils::Data.random_split(dataset, [0.8, 0.2]).map do |part|
  Torch::Utils::Data::DataLoader.new(part, batch_size: 32, shuffle: true)
end

model = Classifier.new
optimizer = Torch::Optim::Adam.new(model.parameters, lr: 0.01)
scheduler = Torch::Optim::LRScheduler::StepLR.new(optimizer, step_size: 2, gamma: 0.5)
writer = Torch::Utils::TensorBoard::SummaryWriter.new(ARGV[1])

1.upto(5) do |epoch|
  results = { loss: train(model, optimizer, training), accuracy: accuracy(model, testing) }
  scheduler.step
  results.each { |name, value| writer.add_scalar(name, value, epoch) }
  writer.add_histogram("conv/weight", model.conv.weight, epoch)
  puts format("epoch %<epoch>d: loss %<loss>.4f, accuracy %<accuracy>.3f", epoch:, **results)
end

writer.close
Torch.save({ model: model.state_dict, optimizer: optimizer.state_dict }, File.join(ARGV[1], "checkpoint.pt"))
