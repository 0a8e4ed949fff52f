# frozen_string_literal: true

module Torch
  module Native
    # Keeps a module's members in the order in which the program added them, whether it assigned or
    # registered them, in time that is linear in their number.
    #
    # An assignment is found only by listing every instance variable. While there are few, that is done
    # before each registration. After that, registrations go straight to the library, and are made again
    # if an earlier assignment turns up.
    class MemberOrder
      FEW = 64

      def initialize(members)
        @members = members
        @variables = 0
        @unchecked = {}
      end

      def register(action, name, *arguments)
        checked = catch_up
        added = !@members.held.key?(name)
        @members.public_send(action, name, *arguments)
        return if checked || !added || !@members.held.key?(name)

        @unchecked[Members::VARIABLE.match?(name) ? :"@#{name}" : mark_place] = name
      end

      # Tells the library of any assignments, if that is quick. Returns whether it did.
      def catch_up = (@variables <= FEW).tap { |quick| @members.push if quick }

      # The member of that class at an index, or nil.
      def at(kind, index)
        return unless index.is_a?(Integer)

        name = @members.names(kind)[index] unless catch_up || (index.negative? && !owner.torchc_builtin?)
        return @members.held[name] if name && @members.member?(name)

        @members.push
        @members.names(kind)[index]&.then { |found| @members.held[found] }
      end

      # Yields each instance variable, with the registrations that came before it in place.
      def each_variable
        variables = owner.torchc_variables
        @variables = variables.size
        return variables.each { yield _1 } if @unchecked.empty?

        withdrawn = withdraw(variables)
        variables.each do |variable|
          withdrawn[variable]&.call
          yield variable
        end
      end

      private

      def owner = @members.owner

      # A name that cannot be a variable gets one that stands at its place.
      def mark_place = :"@torchc_place_#{@members.held.size}".tap { |mark| owner.instance_variable_set(mark, true) }

      # Returns a Proc for each variable whose member it removed, which registers that again.
      def withdraw(variables)
        unchecked = @unchecked
        @unchecked = {}
        later = variables.drop_while { |variable| !newly_assigned?(variable) }.select { unchecked.key?(_1) }
        later.reverse.to_h { |variable| [variable, take_out(unchecked[variable])] }
      end

      def newly_assigned?(variable)
        name = Members::NAMES[variable]
        name && !@members.held.key?(name) && (owner.instance_variable_get(variable) in NN::Module | NN::Parameter)
      end

      # Buffers are only ever registered, so they are in order.
      def take_out(name)
        member = @members.held[name]
        return if member.nil? || @members.buffers.key?(name)

        variable = :"@#{name}" if Members::VARIABLE.match?(name)
        assigned = variable ? owner.instance_variable_get(variable) : member
        @members.remove(name)
        -> { @members.assign(name, assigned) }
      end
    end
  end
end
