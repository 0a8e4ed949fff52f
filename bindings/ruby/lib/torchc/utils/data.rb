# frozen_string_literal: true

module Torch
  # Tools around training.
  module Utils
    # Datasets, and batches of them.
    module Data
      # Samples by index. A subclass defines `[]`, and `length` or `size`.
      class Dataset
        def [](_index) = raise(NotImplementedError, "#{self.class} must define []")
      end

      # Samples in sequence. A subclass defines `each`.
      class IterableDataset < Dataset
        include Enumerable
      end

      # Its samples are the rows of some tensors.
      class TensorDataset < Dataset
        attr_reader :tensors

        def initialize(*tensors)
          super()
          lengths = tensors.map(&:length)
          raise Error::Value, "Tensors must all have same dim 0 size, not #{lengths}" unless lengths.uniq.one?

          @tensors = tensors
        end

        def [](index) = tensors.map { |tensor| tensor[index] }

        def length = tensors.first.length
        alias size length
        alias count length
      end

      # Some of a dataset's samples.
      class Subset < Dataset
        attr_reader :dataset, :indices

        def initialize(dataset, indices)
          super()
          @dataset = dataset
          @indices = indices.to_a
        end

        def [](index) = dataset[indices.fetch(index)]

        def length = indices.length
        alias size length

        def to_a = indices.map { |index| dataset[index] }
      end

      class << self
        # `lengths` are counts or fractions.
        def random_split(dataset, lengths, generator: nil)
          super(length_of(dataset), lengths, generator).map { |indices| Subset.new(dataset, indices) }
        rescue Error::Value => e
          raise ArgumentError, e.message
        end

        # Stacks samples into a batch, and keeps the Arrays and Hashes around their parts.
        def default_collate(samples)
          case (first = samples.first)
          when Tensor then Torch.stack(samples)
          when Float then Torch.tensor(samples, dtype: :float64)
          when Numeric, true, false then Torch.tensor(samples)
          when Hash then first.to_h { |key, _| [key, default_collate(samples.map { |sample| sample.fetch(key) })] }
          when Array then samples.transpose.map { |parts| default_collate(parts) }
          else first.respond_to?(:to_binary) ? Torch.stack(samples.map { |it| Torch.from_numo(it) }) : samples
          end
        end

        def length_of(dataset) = dataset.respond_to?(:size) ? dataset.size : dataset.length
      end
    end
  end
end
