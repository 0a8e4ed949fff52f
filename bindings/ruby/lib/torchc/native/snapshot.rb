# frozen_string_literal: true

module Torch
  module Native
    # What some modules' instance variables held when a step first met them. It looks inside Arrays,
    # Hashes, Structs and Strings, and inside any other object of theirs that the step called.
    class Snapshot
      # Collections beyond this size are data, such as a vocabulary, whose Strings are not copied.
      LARGE = 256
      VARIABLES = Kernel.instance_method(:instance_variables)
      MAKING = %i[initialize initialize_clone torchc_hold torchc_become].freeze
      # `names` is nil unless `contents` are instance variables. `place` is for messages.
      Record = Struct.new(:object, :names, :contents, :place)

      attr_reader :modules

      def initialize
        @modules = []
        @records = []
        @met = {}.compare_by_identity
        @waiting = {}.compare_by_identity
      end

      # Call it before each method or block runs. A module that the step makes has no earlier state.
      def meet(object, method_name)
        case object
        when NN::Module then meet_module(object, MAKING.include?(method_name)) unless @met.key?(object)
        else @waiting.delete(object)&.then { |place| record_variables(object, place) }
        end
      end

      # Names something that is no longer as it was, or gives nil.
      def change
        record = @records.find { |it| !unchanged?(it) } or return
        record.names ? "#{record.place}'s #{changed_variable(record)}" : record.place
      end

      def empty? = @records.empty?

      # Ends the snapshot, without what those others already have.
      def leave_out(others)
        known = others.flat_map(&:objects).each_with_object({}.compare_by_identity) { |it, all| all[it] = true }
        @records.reject! { |record| known.key?(record.object) }
        @met = @waiting = nil
      end

      def objects = @records.map(&:object)

      private

      # The library knows all of a built-in layer, unless the program has added to it.
      def meet_module(mod, made)
        @met[mod] = true
        return if made

        @modules << mod
        return if mod.torchc_builtin? && (!mod.instance_variable_defined?(:@torchc_members) || !mod.torchc_members.extras?)

        record_variables(mod, mod.class.to_s)
      end

      def record_variables(object, place)
        @met[object] = true
        variables = VARIABLES.bind_call(object)
        names = variables.reject { |name| name.start_with?("@torchc_") }
        contents = names.map { |name| object.instance_variable_get(name) }
        @records << Record.new(object, names, contents, place)
        names.zip(contents) { |name, value| record_inside([value], "#{place}'s #{name}") }
      end

      def record_inside(pending, place)
        until pending.empty?
          case (object = pending.pop)
          when nil, true, false, Numeric, Symbol, Handle, ::Module, Proc then next
          when Array, Hash, Struct, String then pending.concat(record_contents(object, place)) unless @met.key?(object)
          when Kernel then @waiting[object] = place unless @met.key?(object)
          end
        end
      end

      # Returns its parts.
      def record_contents(object, place)
        @met[object] = true
        contents = contents_of(object).dup
        @records << Record.new(object, nil, contents, place) unless object.frozen?
        return [] if object.is_a?(String)

        contents.size > LARGE ? contents.grep_v(String) : contents
      end

      def contents_of(object)
        case object
        when Hash then object.flatten
        when Struct then object.to_a
        else object
        end
      end

      # Two Ruby objects for one tensor are `eql?`, unless a scope has freed one.
      def unchanged?(record)
        object = record.object
        return record.contents.eql?(contents_of(object)) unless record.names

        record.contents.eql?(record.names.map { |name| object.instance_variable_get(name) }) && !added(record)
      rescue Error::Handle
        false
      end

      def added(record)
        (VARIABLES.bind_call(record.object) - record.names).find { |name| !name.start_with?("@torchc_") }
      end

      def changed_variable(record)
        name, = record.names.zip(record.contents).find { |it, old| !old.equal?(record.object.instance_variable_get(it)) }
        name || added(record)
      end
    end
  end
end
