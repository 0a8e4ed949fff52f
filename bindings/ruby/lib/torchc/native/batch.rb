# frozen_string_literal: true

module Torch
  module Native
    # One owner for a run of small tensors, since a finalizer costs more than making one does.
    #
    # A collected batch is released when a new one opens, which then finds that memory in the cache.
    # So that neither this nor one surviving tensor keeps handles for long, each full collection is
    # followed by a sweep for those that no tensor has.
    class Batch
      SIZE = 256
      # How many small tensors in a row come before the first batch.
      LEAD = 64

      @lists = {}.compare_by_identity
      @dead = []
      @swept_at = nil
      @watching = false

      class << self
        # Nil if no sweep could find its tensors.
        def open
          return if Census.blind?

          Thread.handle_interrupt(Context::UNINTERRUPTED) do
            watch unless @watching
            release_dead(1)
            @lists[ids = []] = true
            new(ids).tap { |batch| ObjectSpace.define_finalizer(batch, finalizer(ids)) }
          end
        end

        # Releases that many of the collected batches.
        def release_dead(count = @dead.size)
          @dead.pop(count).each do |ids|
            release(ids)
            @lists.delete(ids)
          end
        end

        # Does nothing unless there has been a full collection since the last one.
        def sweep
          collections = GC.stat(:major_gc_count)
          return if @lists.empty? || @swept_at == collections

          @swept_at = collections
          release_dead
          batched = @lists.keys.flatten
          held = Census.tensors&.map!(&:torchc_id)
          release(batched - held) if held
        end

        private

        def release(ids) = C.release_many(ids.pack("Q*"), ids.size)

        def finalizer(ids) = proc { @dead << ids }

        # An object that nothing holds is finalized after the next collection, or at exit.
        def watch
          @watching = true
          ObjectSpace.define_finalizer(Object.new, after_collection(GC.count))
        end

        def after_collection(count)
          proc do
            @watching = false
            next if GC.count == count

            sweep
            watch unless @watching || @lists.empty?
          end
        end
      end

      attr_reader :ids

      def initialize(ids)
        @unshareable = Owner::NONE # First, so that a Ractor gives up before it freezes or moves the list.
        @ids = ids
      end
    end
  end
end
