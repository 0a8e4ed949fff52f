# frozen_string_literal: true

module Torch
  # What this LibTorch was built with.
  module Backends
    { OpenMP: "openmp", MKL: "mkl", MKLDNN: "onednn", MPS: "mps" }.each do |name, key|
      const_set(name, ::Module.new).define_singleton_method(:available?) { Torch.build_info.fetch(key) }
    end
  end
end
