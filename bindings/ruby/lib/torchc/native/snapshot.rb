# frozen_string_literal: true

module Torch
  module Native
    # What some modules' instance variables held when a step first met them, at any depth.
    #
    # Collections and the nearest other objects are recorded at once. One that lies deeper waits until
    # the step calls a method of it, so that what the step never reads costs a replay nothing.
    class Snapshot
      OBJECT_LEVELS = 3
      # Of the deep objects that cannot wait.
      MAX_DEEP = 10_000

      attr_reader :modules

      def initialize
        @modules = []
        @records = []
        @met = {}.compare_by_identity
        @waiting = {}.compare_by_identity
        @closures = Set.new.compare_by_identity
        @opaque = {}.compare_by_identity
        @watchable = Hash.new { |known, kind| known[kind] = ModuleWatch.watch_instances(kind) }.compare_by_identity
        @deep = 0
        @unseen = nil
      end

      # The step is about to run a method of the object.
      def meet(object, made: false)
        case object
        when NN::Module then meet_module(object) if first?(object) && !made
        else
          @unseen ||= "the state of #{@opaque[object]} cannot be watched" if @opaque.key?(object)
          @waiting.delete(object)&.then { |place| walk(record_variables(object, place, 0)) }
        end
      end

      # A Proc or a Method can read its `self`'s variables with no further call, as can those that it sees.
      def meet_closure(closure)
        return unless (closure in Proc | Method) && first?(closure)

        scope = closure.is_a?(Proc) ? Closure.binding_of(closure) : closure
        meet(scope.receiver) if scope&.receiver in NN::Module
        scope.local_variables.each { |name| meet_closure(scope.local_variable_get(name)) } if scope.is_a?(Binding)
      end

      def current? = @records.all?(&:current?)

      # Says why a replay could differ from running the step, or gives nil.
      def change = @unseen || @records.find { !_1.current? }&.then { "#{_1.changed_place} changes each time" }

      def empty? = @records.empty?

      # Ends the snapshot, without what those others already have.
      def leave_out(others)
        known = Set.new.compare_by_identity.merge(others.flat_map(&:objects))
        @records.reject! { |record| known.include?(record.object) }
        [@met, @waiting, @closures, @opaque].each(&:clear)
      end

      def objects = @records.select(&:whole).map(&:object)

      private

      def first?(object) = !@met.key?(object) && (@met[object] = true)

      def meet_module(mod)
        @modules << mod
        mod.torchc_callbacks.each_value { |entry| meet_closure(entry.callable) }
        walk(record_variables(mod, mod.class.to_s, OBJECT_LEVELS)) unless bare?(mod)
      end

      # The library knows all of a built-in layer, unless the program has added to it.
      def bare?(mod)
        return false unless mod.torchc_builtin? && mod.singleton_methods.empty?

        (mod.instance_variables - [:@training]).all? { |name| mod.torchc_members.held.key?(Members::NAMES[name]) }
      end

      # Takes groups of objects, each with its place and the levels that are left. Each `record_` gives more.
      def walk(groups)
        until groups.empty?
          objects, place, levels = groups.shift
          objects.each do |object|
            case object
            when nil, true, false, Numeric, Symbol, Handle, Device, ::Module then next
            when Proc then groups.concat(record_closure(object, place))
            else groups.concat(record_object(object, place, levels)) if first?(object)
            end
          end
        end
      end

      def record_object(object, place, levels)
        case object
        when Method then record_receiver(object.receiver, place)
        when String, ::Random, *Contents::COLLECTIONS then record_items(object, place, levels)
        when *ModuleWatch::OPAQUE.keys then record_opaque(object, place)
        else levels > 0 ? record_variables(object, place, levels - 1) : record_deep(object, place)
        end
      end

      # Of a `self` that is no module, only what the Proc's code reads.
      def record_closure(closure, place)
        meet_closure(closure)
        receiver = Closure.binding_of(closure)&.receiver
        return [] if (receiver in nil | Handle) || !@closures.add?(closure)

        names = Closure.new(closure).tap(&:objects).variables
        names.empty? ? [] : record_variables(receiver, place, 0, only: names)
      end

      # A Method goes past the wrappers, so it counts as called.
      def record_receiver(receiver, place)
        walk([[[receiver], place, 0]])
        meet(receiver) unless receiver in ::IO
        []
      end

      def record_variables(object, place, levels, only: nil)
        @records << (record = Record.new(object, place, only || Contents.names(object), whole: !only))
        record.names.zip(record.contents).map { |name, value| [[value], "#{place[0, 200]}'s #{name}", levels] }
      end

      def record_items(object, place, levels)
        record = Record.new(object, place)
        @records << record unless object.frozen?
        own = (object in Set) || Contents.names(object).empty? ? [] : record_variables(object, place, 0)
        items = record.contents
        return own unless items.is_a?(Array)

        own << [items.size > Record::LARGE + 2 ? items.grep_v(String) : items, place, levels]
      end

      def record_opaque(object, place)
        @opaque[object] = place
        meet(object) unless ModuleWatch.watch_opaque(object)
        []
      end

      def record_deep(object, place)
        if can_wait?(object) then @waiting[object] = place
        elsif (@deep += 1) <= MAX_DEEP then return record_variables(object, place, 0)
        else
          @unseen ||= "#{place} holds too many objects to watch"
        end
        []
      end

      # Wrapping its class would miss its own methods, such as an OpenStruct's.
      def can_wait?(object)
        Contents::SINGLETON_METHODS.bind_call(object).empty? && @watchable[Contents::CLASS.bind_call(object)]
      end
    end
  end
end
