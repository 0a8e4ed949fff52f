# frozen_string_literal: true

module Torch
  # Several processes.
  module Distributed
    # Wraps a module, so that each backward pass averages its gradients over a process group.
    class DistributedDataParallel < NN::Module
      # In the block, gradients only accumulate. The next backward pass after it averages them.
      def no_sync
        outer = @torchc_alone
        Distributed.set_gradient_sync(self, false)
        @torchc_alone = true
        yield
      ensure
        Distributed.set_gradient_sync(self, !(@torchc_alone = outer))
      end
    end
  end

  module NN
    # Python's place for it.
    module Parallel
      DistributedDataParallel = Distributed::DistributedDataParallel
    end
  end
end
