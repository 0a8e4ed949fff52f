# frozen_string_literal: true

module Torch
  module Native
    # Finds Ruby's tensors by searching the heap.
    module Census
      @blind = false

      class << self
        # Whether a search has found none, as happens once a Ractor has started.
        def blind? = @blind

        # Nil if some may be missing. Compaction can move one behind the search.
        def tensors
          compactions = GC.stat(:compact_count)
          witness = Tensor.allocate
          found = ObjectSpace.each_object(Tensor).to_a
          return if GC.stat(:compact_count) != compactions

          @blind = found.reject! { |tensor| tensor.equal?(witness) }.nil?
          found.keep_if(&:torchc_id) unless @blind # In place, since a stale pointer to a copy would hold them all.
        end
      end
    end
  end
end
