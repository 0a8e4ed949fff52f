# frozen_string_literal: true

module Torch
  module Native
    # A fiber's context in the library, which holds its error, modes and scopes. It also gives every
    # handle that a call makes an owner, whatever interrupts the call.
    class Context
      KEY = :torchc_context
      UNINTERRUPTED = { Object => :never }.freeze
      CELL_BYTES = 32
      LIGHT_BYTES = 16 << 10

      def self.current = Thread.current[KEY] ||= start

      def self.start
        id = C.context_new
        raise NoMemoryError, "cannot make a context" if id.zero?

        context = new(id, Owner.new(id, 0, Owner::RELEASE))
        context.check(Callbacks.report_warnings(context))
        Memory.watch_allocations(context)
        context
      end

      attr_reader :id, :if_brief
      attr_accessor :scope_depth

      def initialize(id, owner = nil)
        @id = id
        @if_brief = C.context_if_brief(id)
        @owner = owner
        @scope_depth = 0
        @newest = 0
        @bytes = 0
        @batch = nil
        @room = Batch::LEAD
        @temporaries = []
        @cells = []
      end

      # Room for one result that comes through a pointer.
      def cell(place) = @cells[place] ||= FFI::MemoryPointer.new(CELL_BYTES)

      # Room for a tensor's info, or for index items.
      def scratch = @scratch ||= FFI::MemoryPointer.new(TensorInfo::BYTES)

      # Wraps a result, which the open scope or else the garbage collector then owns.
      def tensor(id)
        return if id == 0
        return Tensor.allocate.torchc_hold(@newest = id, Owner::NONE) if @scope_depth > 0

        growth = (bytes = C.live_bytes) - @bytes
        @bytes = bytes
        growth < LIGHT_BYTES && growth > -LIGHT_BYTES ? light_tensor(id) : heavy_tensor(id)
      end

      # The same for a view or a small tensor. Only a long run of them goes into batches, which
      # leaves work on large tensors to minor collections.
      def light_tensor(id)
        return Tensor.allocate.torchc_hold(@newest = id, Owner::NONE) if @scope_depth > 0

        next_batch if (@room -= 1) < 0
        batch = @batch or return lone_tensor(id)
        tensor = Tensor.allocate.torchc_hold(id, batch)
        batch.ids << id
        @newest = id
        tensor
      end

      # Takes a handle out of any scope. It lives as long as what this returns.
      def detach(id)
        check(C.scope_detach(@id, id))
        Owner.new(id, 0, Owner::RELEASE)
      end

      # For calls that make several handles or can run callbacks: holds back Thread#raise and
      # Timeout until the block ends, and then releases the block's temporaries.
      def guard
        Thread.handle_interrupt(UNINTERRUPTED) do
          mark = @temporaries.size
          yield self
        ensure
          C.release(@temporaries.pop) while @temporaries.size > mark
          @newest = C.newest_handle(@id)
        end
      end

      def temporary(id)
        @temporaries << check(id)
        id
      end

      # Ends an unguarded call that did not finish, and so may have left a result or an error.
      def recover
        newest = C.newest_handle(@id)
        C.release(newest) unless newest == @newest
        C.error_clear(@id)
      end

      # Raises the context's error if `result` can stand for one.
      def check(result)
        retry? { false } if !result || result == 0
        result
      end

      # After a call that gave nothing: false if that was no failure, and true if it is worth another
      # try. The block says whether the call is sure to have changed nothing.
      def retry?
        kind = Enums::ErrorKind.names.fetch(C.error_get_kind(@id))
        return false if kind == :none

        error = take_error(kind)
        return true if kind == :out_of_memory && Memory.reclaim && yield

        throw error.tag, error.value if error.is_a?(UncaughtThrowError)

        raise error
      end

      # Runs hand-written calls that can run no callback and make at most one handle, a tensor.
      def unguarded
        result = yield self
        done = true
        result
      ensure
        recover unless done
      end

      # Runs a hand-written call that changes nothing, and gives 0 or false on failure.
      def attempt
        result = yield
        result = yield while (!result || result == 0) && retry? { true }
        result
      end

      private

      def lone_tensor(id) = Tensor.allocate.torchc_hold(@newest = id, Owner.new(id, 0, Owner::RELEASE))

      def heavy_tensor(id)
        @batch = nil
        @room = Batch::LEAD
        tensor = lone_tensor(id)
        Memory.check
        tensor
      end

      def next_batch
        @batch = nil
        Memory.check
        @batch = Batch.open
        @room = Batch::SIZE - 1
      end

      def take_error(kind)
        Callbacks.take_exception(C.error_tag(@id)) || Error.of(kind, C.error_message(@id))
      ensure
        C.error_clear(@id)
      end
    end
  end
end
