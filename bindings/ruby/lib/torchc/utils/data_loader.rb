# frozen_string_literal: true

module Torch
  module Utils
    module Data
      # Batches of a dataset, in the order that Python's DataLoader gives for the same seed.
      class DataLoader
        include Enumerable

        attr_reader :dataset, :batch_size

        # `sampling` is for Sampler: `shuffle`, `drop_last`, `generator`, and for one shard of several
        # `num_replicas`, `rank` and `seed`.
        def initialize(dataset, batch_size: 1, collate_fn: nil, **sampling)
          @dataset = dataset
          @batch_size = batch_size
          @collate_fn = collate_fn
          @sampling = sampling
          @epoch = 0
          return if !iterable? || (sampling.select { |_, value| value }.keys - [:drop_last]).empty?

          raise ArgumentError, "an IterableDataset gives its own order, and takes only drop_last"
        end

        def each(&)
          return enum_for(:each) { size unless iterable? } unless block_given?

          iterable? ? each_slice_of_stream(&) : each_batch(&)
          self
        end

        def size
          return sampler.length unless iterable?

          Data.length_of(dataset).fdiv(batch_size).then do |batches|
            @sampling[:drop_last] ? batches.floor : batches.ceil
          end
        end
        alias length size

        # The number of the next epoch, which decides how a shard is shuffled.
        attr_writer :epoch

        # Where the latest pass has got to.
        def state_dict = (@source || new_source.tap { |source| source.epoch = @epoch }).state_dict

        # The next pass goes on from there.
        def load_state_dict(state)
          @resumed = @source = new_source.load_state_dict(state)
          place = @source.state_dict
          @epoch = place["next_epoch"] - (place["order"] ? 1 : 0)
          self
        end

        private

        # A copy goes on from the same place, by itself.
        def initialize_copy(source)
          super
          @source &&= @source.dup
          @resumed &&= @source
        end

        def iterable? = dataset.is_a?(IterableDataset) || !dataset.respond_to?(:[])

        def sampler = Sampler.new(Data.length_of(dataset), batch_size, **@sampling)

        def new_source
          raise Error::Value, "an IterableDataset has no place to save or resume" if iterable?

          tensor_loader || sampler
        end

        # Each pass has a source of its own, so passes can nest, or run on several threads.
        def each_batch
          source = @source = @resumed || new_source
          @resumed = nil
          source.epoch = (@epoch += 1) - 1
          while (batch = source.next)
            yield source.is_a?(Sampler) ? collate(batch.map { |index| dataset[index] }) : batch
          end
        end

        # The library gathers the rows of plain tensors itself.
        def tensor_loader
          whole, indices = dataset.instance_of?(Subset) ? [dataset.dataset, dataset.indices] : [dataset]
          return if @collate_fn || !whole.instance_of?(TensorDataset) || indices&.any?(&:negative?)

          indices &&= Torch.tensor(indices, dtype: :int64)
          Native::TensorLoader.new(whole.tensors, batch_size, indices:, **@sampling)
        end

        def each_slice_of_stream
          dataset.to_enum(:each).each_slice(batch_size) do |samples|
            yield collate(samples) unless @sampling[:drop_last] && samples.size < batch_size
          end
        end

        def collate(samples) = @collate_fn ? @collate_fn.call(samples) : Data.default_collate(samples)
      end
    end
  end
end
