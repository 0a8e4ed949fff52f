# frozen_string_literal: true

module Torch
  module Native
    # Runs the garbage collector by the bytes in tensors, which Ruby cannot see.
    module Memory
      HEADROOM = 64 << 20
      # About what a tensor takes beside its elements.
      HANDLE_BYTES = 512
      # Full collections that no growth calls for take at most this share of the time.
      FULL_SHARE = 0.02

      @low = 0
      @high = HEADROOM
      @after_full = 0
      @full_due = 0.0
      @handler = nil

      class << self
        def check
          bytes = used
          if bytes > @high then collect
          elsif bytes < @low then expect(bytes)
          end
        end

        # An allocation on the CPU that fails then waits for a collection, and its call goes on. The
        # library asks from a thread of its own.
        def watch_allocations(context)
          return if @handler

          Process.singleton_class.prepend(Forked)
          @handler = FFI::Function.new(*Callbacks::SIGNATURE) { reclaim.then { 0 } }
          context.guard do
            callback = context.temporary(C.callback_new(context.id, @handler, nil, nil))
            context.check(C.runtime_set_out_of_memory_handler(context.id, callback))
          end
        end

        # Frees all that it can. Returns whether that was anything.
        def reclaim
          before = used
          started = now
          Callbacks.prune
          HookCycles.breaking { GC.start }
          Batch.sweep
          finished = now
          @full_due = finished + ((finished - started) / FULL_SHARE)
          expect(@after_full = used)
          @after_full < before
        end

        private

        def used = C.live_bytes + (C.live_handles * HANDLE_BYTES)

        # Most dropped tensors are young, and a minor collection costs little however large the heap is.
        def collect
          Callbacks.prune
          GC.start(full_mark: false)
          Batch.release_dead
          bytes = used
          bytes > limit(@after_full) || now > @full_due ? reclaim : expect(bytes)
        end

        def expect(bytes)
          @after_full = bytes if bytes < @after_full
          @low = (bytes * 3 / 4) - HEADROOM
          @high = limit(bytes)
        end

        def limit(bytes) = bytes + [bytes / 3, HEADROOM].max

        def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      end
    end
  end
end
