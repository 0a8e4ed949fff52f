# frozen_string_literal: true

module Torch
  module Native
    # Finds the modules that a step uses. Ruby reports no use of an instance variable, but one is
    # reached through a method of its module. So while a step is recorded, those methods are wrapped.
    #
    # A TracePoint would be simpler, but slows the whole process for good, and ends YJIT's work.
    module ModuleWatch
      KEY = :torchc_snapshot
      # Of those that every module has.
      ENTRANCES = %i[call method_missing torchc_members instance_variable_get instance_variable_set instance_eval
                     instance_exec method public_method].freeze
      # A module that starts with one of these is the step's own, and has no earlier state.
      MAKING = %i[initialize_clone torchc_hold].freeze
      # Ruby warns when one of these is removed.
      UNWRAPPED = %i[initialize object_id __id__ __send__].freeze
      # Objects whose state Ruby does not show, and the methods that read it. Nil stands for all.
      OPAQUE = { Enumerator::ArithmeticSequence => %i[next next_values peek peek_values], Enumerator => nil,
                 Thread::Queue => %i[pop shift deq size length empty?], Fiber => %i[resume],
                 ::IO => %i[read readpartial gets getc getbyte readline readlines each each_line] }.freeze
      REFLECTION = %i[instance_variable_get instance_variable_set instance_eval instance_exec method
                      public_method].freeze
      LOCK = Mutex.new

      # Holds the wrappers of one class, which keeps it.
      class Cover < ::Module
        attr_reader :covered

        # A step that asks for a method must get the real one, with its arity and parameters.
        def self.unwrapped(result)
          result = result.super_method while (result in ::Method) && result.owner.is_a?(Cover)
          result
        end

        def initialize(covered)
          super()
          @covered = covered
        end

        def wrap(name)
          return if method_defined?(name) || private_method_defined?(name)

          visibility = %i[private protected public].find { |it| covered.send(:"#{it}_method_defined?", name) }
          made = MAKING.include?(name)
          define_method(name) do |*arguments, &block|
            ModuleWatch.meet(self, made:)
            Cover.unwrapped(super(*arguments, &block))
          end
          ruby2_keywords name
          send(visibility, name)
        end

        def clear = (instance_methods + private_instance_methods).each { |name| remove_method(name) }
      end

      @covers = {}.compare_by_identity
      @watchers = 0

      class << self
        # The snapshot meets each module before the block, on this thread, runs one of its methods.
        def during(snapshot)
          outer = Thread.current.thread_variable_get(KEY)
          Thread.handle_interrupt(Context::UNINTERRUPTED) do
            LOCK.synchronize { start }
            Thread.current.thread_variable_set(KEY, snapshot)
            Thread.handle_interrupt(Callbacks::INTERRUPTIBLE) { yield } # rubocop:disable Style/ExplicitBlockArgument
          ensure
            Thread.current.thread_variable_set(KEY, outer)
            LOCK.synchronize { stop }
          end
        end

        def meet(object, made:) = Thread.current.thread_variable_get(KEY)&.meet(object, made:)

        # These two have more objects met until the recording ends, and return whether they could.
        def watch_instances(kind)
          names = (kind.ancestors - Object.ancestors).grep_v(Cover).flat_map do |owner|
            own = owner.instance_methods(false) + owner.private_instance_methods(false)
            own.select { |name| owner.instance_method(name).source_location }
          end
          return kind != Object if names.empty? # One that is written in C reads no variables.

          names = (names | REFLECTION).select { kind.method_defined?(_1) || kind.private_method_defined?(_1) }
          LOCK.synchronize { cover(kind, names) }
          !kind.frozen?
        end

        def watch_opaque(object)
          names = OPAQUE.find { |kind, _| object.is_a?(kind) }.last || (object.methods - Object.instance_methods)
          LOCK.synchronize { cover(object.singleton_class, names) }
          !object.frozen? || object.is_a?(Enumerator::ArithmeticSequence) # A frozen one cannot advance.
        end

        private

        def start
          @watchers += 1
          cover(NN::Module, ENTRANCES + MAKING)
          singletons = Members::KNOWN.values.map(&:owner).reject { _1.singleton_methods.empty? }.map(&:singleton_class)
          (descendants(NN::Module) - Namespaces.constructors.values + singletons).each do |owner|
            own = (owner.ancestors - owner.superclass.ancestors).grep_v(Cover)
            cover(owner, own.flat_map { |it| it.instance_methods(false) + it.private_instance_methods(false) })
          end
        end

        def stop
          return unless (@watchers -= 1) == 0

          @covers.each_key(&:clear).clear
        end

        def descendants(parent) = parent.subclasses.flat_map { |child| [child, *descendants(child)] }

        def cover(owner, names)
          return if names.empty? || owner.frozen?

          cover = owner.ancestors.find { |it| it.is_a?(Cover) && it.covered.equal?(owner) } ||
                  Cover.new(owner).tap { |it| owner.prepend(it) }
          @covers[cover] = true
          (names - UNWRAPPED).each { |name| cover.wrap(name) }
        end
      end
    end
  end
end
