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

    # Stands in for any layer, so it takes any arguments.
    class Identity < Module
      def initialize(*, **) = super()
    end

    # Anything that responds to `call`, as a module. One is made wherever a module is expected.
    class Lambda < Module
      def self.of(object) = (object in Proc | Method) ? new(object) : object

      def initialize(callable)
        super()
        @callable = callable
      end

      def forward(...) = @callable.call(...)
    end
  end
end
