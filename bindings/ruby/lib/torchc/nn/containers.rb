# frozen_string_literal: true

module Torch
  module NN
    # What Sequential and ModuleList share.
    module ModuleSequence
      include Enumerable

      def each(&) = torchc_members.children.values.each(&).then { |result| block_given? ? self : result }

      def length = torchc_library.length(self)
      alias size length

      def [](index)
        return torchc_members.order.at(Module, index) || torchc_read(:at, index) unless index.is_a?(Range)

        torchc_members.order.catch_up
        torchc_library.slice(self, *torchc_bounds(index))
      end

      def []=(index, child)
        torchc_members.order.catch_up
        torchc_library.at(self, index) # It explains an index that is out of range.
        add_module(torchc_members.names(Module).fetch(index), child)
      end

      def append(child)
        torchc_members.order.catch_up
        add_module((length..).find { |number| !torchc_members.held.key?(number.to_s) }, child)
      end
      alias << append

      def concat(children) = children.to_a.each_with_object(self) { |child, _| append(child) }

      def insert(index, child)
        torchc_require_unfrozen
        torchc_members.order.catch_up
        return append(child) if index == length && torchc_members.names(Module).last == (index - 1).to_s

        torchc_members.push
        torchc_library.insert(self, index, child)
        tap { torchc_members.pull }
      end

      private

      # The first place and the one after the last.
      def torchc_bounds(range)
        first, last = [range.begin || 0, range.end || -1].map { |place| place.negative? ? place + length : place }
        if first.negative?
          [0, 0]
        else
          [first, [range.exclude_end? && range.end ? last : last + 1, 0].max]
        end
      end
    end

    # What ModuleDict and ParameterDict share.
    module MemberDictionary
      include Enumerable

      def each(&) = to_h.each(&)

      def to_h = torchc_members.held.dup

      def [](name) = torchc_members.held[name.to_s]

      def []=(name, member)
        torchc_require_unfrozen
        torchc_members.write(name.to_s, member)
      end

      def key?(name) = torchc_members.held.key?(name.to_s)

      def keys = to_h.keys

      def values = to_h.values

      def length = torchc_members.held.size
      alias size length
    end

    # Calls its children in turn.
    class Sequential < Module
      include ModuleSequence

      # Takes modules, an Array of them, or modules by name.
      def initialize(*modules, **named)
        modules << named unless named.empty?
        modules = modules.first if modules in [Array | Hash]
        super(modules.is_a?(Hash) ? modules.transform_values { Lambda.of(_1) } : modules.map { Lambda.of(_1) })
      end

      # Ruby's modules are called from Ruby, so any object can pass from one to the next.
      def forward(input)
        torchc_members.push unless torchc_builtin?
        layers = torchc_members.children.values
        layers.all?(&:torchc_plain?) ? super : layers.reduce(input) { |flowing, layer| layer.call(flowing) }
      end

      def torchc_plain? = super && all?(&:torchc_plain?)
    end

    # A list of children.
    class ModuleList < Module
      include ModuleSequence
    end

    # Children by name.
    class ModuleDict < Module
      include MemberDictionary
    end

    # Parameters by name.
    class ParameterDict < Module
      include MemberDictionary
    end

    # A list of parameters.
    class ParameterList < Module
      include Enumerable

      def each(&) = torchc_members.held.values.each(&)

      def length = torchc_members.held.size
      alias size length

      def [](index) = index.is_a?(Range) ? ParameterList.new(to_a[index] || []) : torchc_members.order.at(Handle, index)

      def append(parameter) = register_parameter(length, parameter)
      alias << append
    end
  end
end
