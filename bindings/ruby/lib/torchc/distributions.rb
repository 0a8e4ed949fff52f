# frozen_string_literal: true

module Torch
  # Probability distributions.
  module Distributions
    # The Gaussian distribution. `loc` and `scale` are numbers or tensors, and broadcast.
    class Normal
      attr_reader :loc, :scale

      def initialize(loc, scale)
        like = [loc, scale].find { |value| Torch.tensor?(value) } || Torch.empty(0)
        dtype = like.floating_point? ? like.dtype : Torch.default_dtype
        tensors = [loc, scale].map do |it|
          Torch.tensor?(it) ? it.to(dtype) : Torch.tensor(it, dtype:, device: like.device)
        end
        @loc, @scale = Torch.broadcast_tensors(tensors)
        raise ArgumentError, "scale must be positive" unless @scale.gt(0).all.item
      end

      def sample(shape = [], sample_shape: shape)
        sizes = sample_shape + loc.shape
        Torch.no_grad { Torch.normal(loc.expand(sizes), scale.expand(sizes)) }
      end

      # A sample that gradients flow through.
      def rsample(shape = [], sample_shape: shape) = loc + (loc.new_empty(sample_shape + loc.shape).normal! * scale)

      def log_prob(value) = (-((value - loc)**2) / ((scale**2) * 2)) - scale.log - (Math.log(2 * Math::PI) / 2)

      def entropy = scale.log + ((1 + Math.log(2 * Math::PI)) / 2)
    end
  end
end
