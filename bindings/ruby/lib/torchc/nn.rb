# frozen_string_literal: true

require_relative "nn/parameter"
require_relative "nn/module"
require_relative "nn/containers"

module Torch
  # Layers and losses. Each of the library's is a subclass of NN::Module.
  module NN
    # torch.nn.functional
    module Functional; end
    F = Functional
  end
end
