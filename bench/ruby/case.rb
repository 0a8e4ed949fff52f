# frozen_string_literal: true

# The gem's cases. Each has the name of one in bench/python/cases/ or bench/torchc/.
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
end
