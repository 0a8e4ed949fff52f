# frozen_string_literal: true

require_relative "test_helper"

class BatchTest < TorchTest
  MB = 1 << 20

  # Each view is in a run of small tensors, some of which live on.
  def views_beside_survivors(source) = Array.new(300) { source[0] && Torch.ones(1) }

  def test_a_full_collection_frees_small_tensors_beside_live_ones
    collect
    before = [Torch.live_bytes, Torch.live_handles]
    kept = nil
    apart { kept = views_beside_survivors(Torch.empty(1, 8 * MB)) }
    3.times { GC.start }
    assert_operator Torch.live_bytes - before[0], :<, MB
    assert_operator Torch.live_handles - before[1], :<, 330
    assert_values [300.0], Torch.stack(kept).sum(0)
  end

  def test_small_tensors_that_live_on_keep_no_large_ones
    collect
    before = Torch.live_bytes
    kept = []
    peak = Array.new(40) do
      kept << views_beside_survivors(Torch.empty(1, 32 * MB, dtype: :uint8))
      Torch.live_bytes - before
    end.max
    assert_operator peak, :<, (3 * 32 * MB) + (256 * MB)
    assert_values [12_000.0], Torch.stack(kept.flatten).sum(0)
  end

  def test_small_tensors_survive_compaction_threads_and_ractors
    assert_equal "[true, true, true]\n", run_script(<<~RUBY)
      Warning[:experimental] = false
      numbers = Torch.arange(3000)
      intact = -> { Array.new(3000) { |place| (GC.start if place % 1000 == 999) || (numbers[0] + numbers[place]) }.map(&:item) == numbers.to_a }
      GC.auto_compact = true
      results = Array.new(2) { Thread.new(&intact) }.map(&:value)
      GC.auto_compact = false
      Ractor.new { 1 }.then { |it| it.respond_to?(:take) ? it.take : it.value }
      p results << intact.call
    RUBY
  end
end
