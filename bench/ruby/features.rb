# frozen_string_literal: true

# Modules, optimizers, capture, files, exported models and the loader.
module Bench
  BATCH = 64

  def self.mlp(width)
    NN::Sequential.new(NN::Linear.new(784, width), NN::ReLU.new, NN::Linear.new(width, width), NN::ReLU.new,
                       NN::Linear.new(width, 10))
  end

  # One Adam step of a ten-way classifier. A block can wrap the step.
  def self.training(model)
    batch = [Torch.randn(BATCH, 784), Torch.randint(10, [BATCH])]
    adam = Torch::Optim::Adam.new(model.parameters, lr: LEARNING_RATE)
    step = lambda do |inputs, labels|
      adam.zero_grad
      loss = NN::F.cross_entropy(model.call(inputs), labels)
      loss.backward
      adam.step
      loss
    end
    step = yield step if block_given?
    Case.of_tensor { step.call(*batch) }
  end

  add("mlp-small", "train") { training(mlp(128)) }
  add("mlp-small-replayed", "train") { training(mlp(128)) { |step| Torch.capture(step) } }
  add("mlp-large-defaults") { training(mlp(1024)) }

  add("module-call") do
    x = Torch.randn(1, 4)
    layer = NN::Linear.new(4, 4)
    Case.of_tensor { layer.call(x) }
  end

  add("chunk-8") { Torch.randn(64).then { |x| Case.of_tensor { x.chunk(8).last } } }

  add("loader-epoch") do
    rows = Torch::Utils::Data::TensorDataset.new(Torch.randn(1024, 784), Torch.randn(1024))
    loader = Torch::Utils::Data::DataLoader.new(rows, batch_size: BATCH, shuffle: true)
    Case.new([loader.count]) { loader.count }
  end

  add("checkpoint-bytes") do
    model = mlp(128)
    Case.of_tensor do
      model.load_state_dict(Torch.load_bytes(Torch.save_bytes(model.state_dict)))
      model[0].bias
    end
  end

  add("resnet18-infer-1", "infer") do
    images = Torch.randn(1, 3, 224, 224)
    model = Torch::Model.load(".deps/models/resnet18.pt2")
    Case.of_tensor { Torch.inference_mode { model.call(images) } }
  end
end
