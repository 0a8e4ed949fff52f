# frozen_string_literal: true

require_relative "test_helper"

class DataTest < TorchTest
  Pipes = Data::DataPipes

  class Squares < Data::Dataset
    def [](index) = { number: index, parts: [Torch.tensor(index * index), "item #{index}"] }

    def length = 3
  end

  class Counting < Data::IterableDataset
    def each(&) = 5.times(&)
  end

  class Negating < Pipes::IterDataPipe
    functional_datapipe :negate

    def initialize(source)
      super()
      @source = source
    end

    def each = @source.each { |number| yield(-number) }
  end

  def dataset = Data::TensorDataset.new(Torch.arange(5), Torch.arange(5) * 10)

  def test_batches
    loader = Data::DataLoader.new(rows = dataset, batch_size: 2)
    assert_equal([[[0, 1], [0, 10]], [[2, 3], [20, 30]], [[4], [40]]], loader.map { |batch| batch.map(&:to_a) })
    assert_equal [3, rows, [1, 10]], [loader.size, loader.dataset, rows[1].map(&:item)]
    assert_equal 2, Data::DataLoader.new(rows, batch_size: 2, drop_last: true).count
    assert_raises(Torch::Error) { Data::TensorDataset.new(Torch.ones(2), Torch.ones(3)) }
  end

  def test_shuffling_is_the_same_on_both_paths_and_new_each_epoch
    orders = [nil, Data.method(:default_collate)].map do |collate_fn|
      Torch.manual_seed(0)
      loader = Data::DataLoader.new(dataset, batch_size: 5, shuffle: true, collate_fn:)
      Array.new(2) { loader.first.first.to_a }
    end
    assert_equal(*orders)
    refute_equal(*orders.first)
    assert_equal [0, 1, 2, 3, 4], orders.first.first.sort
  end

  def test_a_loader_resumes_within_an_epoch_or_after_one
    [Data::TensorDataset.new(Torch.arange(12)), Array.new(12) { |number| [number] }].product([2, 4]) do |rows, done|
      options = { batch_size: 3, shuffle: true, num_replicas: 1 }
      whole, stopped, resumed = Array.new(3) { Data::DataLoader.new(rows, **options) }
      batches = done == 4 ? stopped.to_a : stopped.first(done)
      resumed.load_state_dict(Torch.load_bytes(Torch.save_bytes(stopped.state_dict)))
      batches.concat(resumed.to_a) while batches.size < 12
      assert_equal Array.new(3) { whole.to_a }.flatten, batches.flatten
    end
  end

  def test_collation
    batch = Data::DataLoader.new(Squares.new, batch_size: 3).first
    assert_values [0, 1, 2], batch[:number]
    assert_values [0, 1, 4], batch[:parts][0]
    assert_equal ["item 0", "item 1", "item 2"], batch[:parts][1]
    assert_equal [3, 3], Data::DataLoader.new([1, 2, 3], batch_size: 2, collate_fn: :sum.to_proc).to_a
  end

  def test_iterable_datasets
    assert_equal [[0, 1], [2, 3], [4]], Data::DataLoader.new(Counting.new, batch_size: 2).map(&:to_a)
    assert_raises(ArgumentError) { Data::DataLoader.new(Counting.new, shuffle: true) }
  end

  def test_splits
    parts = Data.random_split(dataset, [3, 2])
    assert_equal [[Data::Subset, 3], [Data::Subset, 2]], parts.map { [_1.class, _1.size] }
    assert_equal [0, 1, 2, 3, 4], parts.flat_map(&:indices).sort
    assert_equal parts[0].indices, Data::DataLoader.new(parts[0], batch_size: 3).first.first.to_a
    assert_raises(ArgumentError) { Data.random_split(dataset, [3, 3]) }
  end

  def test_pipes
    assert_equal [-2, -4], Pipes::Iter::IterableWrapper.new([1, 2, 3, 4]).filter(&:even?).negate.to_a
    Dir.mktmpdir("[odd]") do |folder|
      %w[b.txt a.txt c.bin].each { |name| File.write(File.join(folder, name), name) }
      files = Pipes::Iter::FileOpener.new(Pipes::Iter::FileLister.new(folder, "*.txt"), mode: "b")
      assert_equal(%w[a.txt b.txt], files.map { |_, file| file.read.tap { file.close } })
    end
  end
end
