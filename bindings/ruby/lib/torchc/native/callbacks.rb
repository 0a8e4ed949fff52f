# frozen_string_literal: true

module Torch
  module Native
    # Lets the library call Ruby.
    #
    # A callback's user data is a token: a handle that the library releases when it drops the
    # callback. So no Ruby runs in a destructor, which can be inside the garbage collector. The
    # callable belongs to the Ruby object that was given it, so a block that refers to its own
    # module does not keep that module alive.
    module Callbacks
      Entry = Struct.new(:callable, :identity)
      INTERRUPTIBLE = { Object => :immediate }.freeze
      MAX_EXCEPTIONS = 64
      ENTRIES = ObjectSpace::WeakMap.new
      SIGNATURE = [:uint64, %i[uint64 uint64 uintptr_t]].freeze

      @unowned = {}
      @exceptions = {}
      @prune_at = 0

      class << self
        # A temporary handle. `holder` is a Hash that keeps the callable while the library has it.
        def create(context, callable, holder = nil)
          holder ? prune_holder(holder) : prune_if_grown
          token = context.check(C.value_from_int(context.id, 0))
          context.check(C.scope_detach(context.id, token))
          ENTRIES[token] = entry = (holder || @unowned)[token] = Entry.new(callable)
          id = context.temporary(C.callback_new(context.id, trampoline, *[token, Owner::RELEASE].map { pointer(_1) }))
          entry.identity = C.identity(context.id, id)
          id
        end

        # The object that `create` was given, without a holder, for this handle.
        def object(context, id)
          identity = context.check(C.identity(context.id, id))
          @unowned.to_a.reverse.find { |token, entry| entry.identity == identity && C.is_live(token) }&.last&.callable
        end

        # Gives a holder to a callable that had none.
        def hand_over(callable, holder)
          @unowned.to_a.each do |token, entry|
            holder[token] = @unowned.delete(token) if entry.callable.equal?(callable)
          end
        end

        # The entries without a holder, by token.
        def unowned = @unowned.dup

        # Lets the block's collection take those of the entries that nothing else holds.
        def without_holding(tokens)
          tokens.each { |token| @unowned.delete(token) }
          yield
        ensure
          tokens.each { |token| ENTRIES[token]&.then { |entry| @unowned[token] = entry } }
        end

        def prune
          prune_holder(@unowned)
          @prune_at = (2 * @unowned.size) + 16
        end

        def take_exception(tag) = @exceptions.delete(tag)

        def report_warnings(context)
          @reporter ||= FFI::Function.new(*SIGNATURE) do |id, arguments, _|
            warn "torchc: warning: #{Context.new(id).guard { |inner| Values.decode(inner, arguments).first }}"
            0
          end
          context.guard do
            C.warning_set_handler(context.id, context.temporary(C.callback_new(context.id, @reporter, nil, nil)))
          end
        end

        private

        def pointer(address) = FFI::Pointer.new(address)

        def prune_if_grown = (prune if @unowned.size > @prune_at)

        # Over a copy of the keys, since other threads may add to it.
        def prune_holder(holder)
          holder.keys.reject { |token| C.is_live(token) }.each { |token| holder.delete(token)&.callable = nil }
        end

        def trampoline
          @trampoline ||= FFI::Function.new(*SIGNATURE) do |id, *rest|
            reporting(id) do
              enter(id, *rest)
            end
          end
        end

        # Nothing may jump over the library's frames. A fiber of its own turns `throw`, `break` and
        # `return` into exceptions, and passes Thread#kill on to a caller that holds it back.
        def enter(id, arguments, token)
          locals = Thread.current.keys.to_h { |key| [key, Thread.current[key]] }
          locals[Context::KEY] = context = Context.new(id)
          finished = false
          result = Fiber.new(blocking: true) do
            locals.each { |key, value| Thread.current[key] = value }
            reporting(id) { run(context, ENTRIES[token], arguments) }.tap { finished = true }
          end.resume
          finished ? result : raise(Error, "a callback left its fiber without finishing")
        end

        def run(context, entry, arguments)
          raise Error, "the object that held this callback has been garbage collected" unless entry

          given = context.guard { Values.decode(context, arguments) }
          result = Thread.handle_interrupt(INTERRUPTIBLE) { entry.callable.call(*given) }
          return 0 if result.nil?

          context.guard { context.check(C.duplicate(context.id, Values.encode_result(context, result))) }
        end

        def reporting(id)
          yield
        rescue Exception => e # rubocop:disable Lint/RescueException
          @exceptions.shift if @exceptions.size >= MAX_EXCEPTIONS
          @exceptions[id] = e
          C.error_set(id, Enums::ErrorKind.codes[:runtime], e.message.to_s.b.delete("\0"), id)
          0
        end
      end
    end
  end
end
