# frozen_string_literal: true

require "rbconfig"

# The gem's cases. Each has the name of one in bench/python/cases/.
module Bench
  NN = Torch::NN
  LEARNING_RATE = 1e-7 # As in bench/peer.h.
  CASES = {} # rubocop:disable Style/MutableConstant

  # A step, and the numbers that every peer must agree on.
  class Case
    attr_reader :check

    # The first result's mean magnitude is the check.
    def self.of_tensor(&step) = new([step.call.abs.mean.item], &step)

    def initialize(check, &step)
      @check = check
      @step = step
    end

    def run(count) = count.times(&@step)
  end

  # Its steps run in scopes of a hundred, as a small model's would.
  class ScopedCase < Case
    def run(count)
      (count / 100).times { Torch.scope { super(100) } }
      Torch.scope { super(count % 100) }
    end
  end

  def self.add(name, kind = "micro", &set_up) = CASES[name] = [kind, set_up]

  { "" => Case, "-scoped" => ScopedCase }.each do |suffix, type|
    add("add-4#{suffix}") { Array.new(2) { Torch.randn(4) }.then { |a, b| type.of_tensor { a + b } } }
    add("call-keywords#{suffix}") { Torch.randn(4, 4).then { |x| type.of_tensor { x.sum(dim: 1, keepdim: true) } } }
    add("index-row#{suffix}") { Torch.randn(4, 4).then { |x| type.of_tensor { x[1] } } }
    add("index-slice#{suffix}") { Torch.randn(4, 4).then { |x| type.of_tensor { x[1, 1...3] } } }
  end

  add("elementwise-64mb") do
    a, b = Array.new(2) { Torch.randn(1 << 24) }
    Case.of_tensor { Torch.relu((a * b) + b) }
  end

  add("item") { Torch.randn(1).then { |x| Case.new([x.item]) { x.item } } }
  add("to-list-1e6") { Torch.randn(1_000_000).then { |x| Case.new(x.to_a.last(2)) { x.to_a } } }
  add("from-list-1e6") { Torch.randn(1_000_000).to_a.then { |list| Case.of_tensor { Torch.tensor(list) } } }
  add("print-30x30") { Torch.randn(30, 30).then { |x| Case.new([x.inspect.size]) { x.inspect } } }

  add("start-up") do
    command = [RbConfig.ruby, "-I", File.expand_path("../../bindings/ruby/lib", __dir__), "-rtorchc", "-e",
               "Torch.ones(1)"]
    Case.new([]) { system(*command, exception: true) }
  end

  add("mlp-large-defaults") do
    model = NN::Sequential.new(NN::Linear.new(784, 1024), NN::ReLU.new, NN::Linear.new(1024, 1024), NN::ReLU.new,
                               NN::Linear.new(1024, 10))
    inputs = Torch.randn(64, 784)
    labels = Torch.randint(10, [64])
    adam = Torch::Optim::Adam.new(model.parameters, lr: LEARNING_RATE)
    Case.of_tensor do
      adam.zero_grad
      loss = NN::F.cross_entropy(model.call(inputs), labels)
      loss.backward
      adam.step
      loss
    end
  end
end
