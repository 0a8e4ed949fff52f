# frozen_string_literal: true

module Torch
  module Native
    # What some modules' instance variables held when a step first met them. It looks inside Arrays,
    # Hashes, Structs, Sets and Strings, and a few levels into other objects, such as a configuration.
    class Snapshot
      # Collections beyond this size are data, such as a vocabulary, whose Strings are not copied.
      LARGE = 256
      OBJECT_LEVELS = 3
      VARIABLES = Kernel.instance_method(:instance_variables)
      # `names` is nil unless `contents` are instance variables. `place` is for messages.
      Record = Struct.new(:object, :names, :contents, :variable_count, :place)

      attr_reader :modules

      def initialize
        @modules = []
        @records = []
        @met = {}.compare_by_identity
      end

      def meet(mod, made: false)
        return if !first?(mod) || made

        @modules << mod
        mod.torchc_callbacks.each_value { |entry| meet_closure(entry.callable) }
        record_variables(mod, mod.class.to_s, OBJECT_LEVELS) unless bare?(mod)
      end

      # A Proc or a Method can read its `self`'s variables with no further call, as can those that it sees.
      def meet_closure(closure)
        return unless (closure in Proc | Method) && first?(closure)

        scope = closure.is_a?(Proc) ? binding_of(closure) : closure
        meet(scope.receiver) if scope&.receiver in NN::Module
        scope.local_variables.each { |name| meet_closure(scope.local_variable_get(name)) } if scope.is_a?(Binding)
      end

      def current? = @records.all? { |record| unchanged?(record) }

      # Names something that is no longer as it was, or gives nil.
      def change
        record = @records.find { |it| !unchanged?(it) } or return
        record.names ? "#{record.place}'s #{changed_variable(record)}" : record.place
      end

      def empty? = @records.empty?

      # Ends the snapshot, without what those others already have.
      def leave_out(others)
        known = Set.new.compare_by_identity.merge(others.flat_map(&:objects))
        @records.reject! { |record| known.include?(record.object) }
        @met.clear
      end

      def objects = @records.map(&:object)

      private

      def first?(object) = !@met.key?(object) && (@met[object] = true)

      # The library knows all of a built-in layer, unless the program has added to it.
      def bare?(mod)
        return false unless mod.torchc_builtin? && mod.singleton_methods.empty?

        (mod.instance_variables - [:@training]).all? { |name| mod.torchc_members.held.key?(Members::NAMES[name]) }
      end

      # One that is written in C has none.
      def binding_of(closure)
        closure.binding
      rescue ArgumentError
        nil
      end

      def record_variables(object, place, levels)
        variables = VARIABLES.bind_call(object)
        names = variables.reject { |name| name.start_with?("@torchc_") }
        contents = names.map { |name| object.instance_variable_get(name) }
        @records << Record.new(object, names, contents, variables.size, place)
        names.zip(contents) { |name, value| record_inside([value], "#{place}'s #{name}", levels) }
      end

      def record_inside(pending, place, levels)
        until pending.empty?
          case (object = pending.pop)
          when nil, true, false, Numeric, Symbol, Handle, Device, ::Module then next
          when Proc, Method then meet_closure(object)
          when Array, Hash, Struct, Set, String then pending.concat(record_contents(object, place)) if first?(object)
          when Kernel then record_variables(object, place, levels - 1) if levels > 0 && first?(object)
          end
        end
      end

      # Returns its parts.
      def record_contents(object, place)
        contents = contents_of(object).dup
        @records << Record.new(object, nil, contents, nil, place) unless object.frozen?
        return [] if object.is_a?(String)

        contents.size > LARGE ? contents.grep_v(String) : contents
      end

      def contents_of(object)
        case object
        when Hash then object.flatten
        when Struct, Set then object.to_a
        else object
        end
      end

      # Two Ruby objects for one tensor are `eql?`, unless a scope has freed one.
      def unchanged?(record)
        object, names, contents, count = *record
        return contents.eql?(contents_of(object)) unless names

        contents.eql?(names.map { |name| object.instance_variable_get(name) }) &&
          (VARIABLES.bind_call(object).size == count || !added(record))
      rescue Error::Handle
        false
      end

      def added(record)
        (VARIABLES.bind_call(record.object) - record.names).find { |name| !name.start_with?("@torchc_") }
      end

      def changed_variable(record)
        pairs = record.names.zip(record.contents)
        pairs.find { |name, old| !old.equal?(record.object.instance_variable_get(name)) }&.first || added(record)
      end
    end
  end
end
