# frozen_string_literal: true

require "ffi"
require "fiddle"
require "json"
require "set"

require_relative "torchc/version"
require_relative "torchc/native"
require_relative "torchc/error"
require_relative "torchc/handle"
require_relative "torchc/copyable"
require_relative "torchc/tuple"
require_relative "torchc/device"
require_relative "torchc/dictionary"
require_relative "torchc/tensor"
require_relative "torchc/tensor_types"
require_relative "torchc/torch"
require_relative "torchc/modes"
require_relative "torchc/random"
require_relative "torchc/backends"
require_relative "torchc/autograd"
require_relative "torchc/nn"
require_relative "torchc/optim"
require_relative "torchc/amp"
require_relative "torchc/utils/data"
require_relative "torchc/utils/data_loader"
require_relative "torchc/utils/data_pipes"
require_relative "torchc/distributions"
require_relative "torchc/capture"
require_relative "torchc/distributed"
require_relative "torchc/profiler"

# PyTorch for Ruby. Most of its classes and methods come from the library's description of itself.
module Torch
  autoload :Hub, File.join(__dir__, "torchc/hub")

  Native::Namespaces.define
  [Utils::Data::Sampler, Native::TensorLoader].each { |sampler| sampler.include(Native::Resumable) }
end

# Ruby keeps a finished thread's native thread for three seconds. When that ends, ffi 1.15 frees its
# data through the VM, and crashes if the VM is gone while LibTorch is still unloading. Using each
# native thread once more puts its end beyond the exit.
at_exit do
  Dir.glob("/proc/self/task/*") { Thread.new { sleep } }
rescue ThreadError
  nil
end
