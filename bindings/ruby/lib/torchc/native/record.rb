# frozen_string_literal: true

module Torch
  module Native
    # What one object held at one time: its items, or else its instance variables.
    class Record
      # Collections beyond this size are data, such as a vocabulary, and are compared with `eql?` alone.
      LARGE = 256

      attr_reader :object, :names, :contents, :whole

      # `place` is for messages. Unless it is `whole`, variables other than `names` do not matter.
      def initialize(object, place, names = nil, whole: true)
        @object = object
        @place = place
        @names = names
        @whole = whole
        @count = Contents::VARIABLES.bind_call(object).size
        @contents = present.dup
        small = @contents.is_a?(Array) && (names || @contents.size <= LARGE + 2) # A Hash adds its defaults.
        @subtle = small ? @contents.each_index.select { |index| Contents.subtle?(@contents[index]) } : []
      end

      # Two Ruby objects for one tensor are `eql?`, unless a scope has freed one.
      def current?
        return @contents == @object if ::Random === @contents # rubocop:disable Style/CaseEquality

        now = present
        @contents.eql?(now) && (@subtle.empty? || alike?(now)) &&
          (!@names || Contents::VARIABLES.bind_call(@object).size == @count || !added)
      rescue Error::Handle, NoMethodError # A BasicObject has no `eql?`.
        false
      end

      def changed_place
        return @place unless @names

        changed, = @names.zip(@contents, present).find { |_, old, now| !old.equal?(now) }
        "#{@place}'s #{changed || added}"
      end

      private

      def present = @names ? Contents.variables(@object, @names) : Contents.items(@object)

      def alike?(now) = @subtle.all? { @contents[_1].equal?(now[_1]) || Contents.alike?(@contents[_1], now[_1]) }

      def added = ((Contents.names(@object) - @names).first if @whole)
    end
  end
end
