# frozen_string_literal: true

require "objspace"

module Torch
  module Native
    # What a Proc's code can read. It sees much more: its `self`, and every variable around it.
    class Closure
      LOCAL = /^[| ]*\d+ get(?:local(?:_WC_1)?|blockparam\w*) +"?([^@\s"]+)"?@\d+(?!, 0|\d)/
      VARIABLE = /^[| ]*\d+ getinstancevariable +:(@[^,\s]+)/
      SELF = /^[| ]*\d+ putself\b/
      SELF_CALL = /<calldata!mid:(?!lambda,)([^,]+), argc:\d+, [^>]*FCALL/
      # Functions of Kernel that can read anything.
      REFLECTIVE = %i[binding eval].freeze
      METHOD = Kernel.instance_method(:method)

      # One that is written in C has none.
      def self.binding_of(closure)
        closure.binding
      rescue ArgumentError
        nil
      end

      # The names of the instance variables that `objects` came upon.
      attr_reader :variables

      def initialize(closure)
        @closure = closure
        @scope = Closure.binding_of(closure)
        @called = Set.new
        @variables = []
      end

      def objects
        code = RubyVM::InstructionSequence.of(@closure)
        return wrapped(@closure, 3) unless code && @scope

        locals = (code.disasm.scan(LOCAL).flatten.map(&:to_sym) - code.to_a[10]) & @scope.local_variables
        locals.map { |name| @scope.local_variable_get(name) } + of_self(code.disasm)
      end

      private

      def receiver = @scope.receiver

      # What `curry`, `>>` or `to_proc` was given.
      def wrapped(object, levels)
        ObjectSpace.reachable_objects_from(object).flat_map do |part|
          next [part] unless part in ObjectSpace::InternalObjectWrapper

          levels > 0 && part.type == :T_IMEMO ? wrapped(part, levels - 1) : []
        end
      end

      # Each call on `self` puts it once, so any more of it is passed on whole.
      def of_self(code)
        calls = code.scan(SELF_CALL).flatten.map(&:to_sym)
        return [receiver] if code.scan(SELF).size > calls.size || calls.intersect?(REFLECTIVE)

        code.scan(VARIABLE).flatten.map { |name| variable(name) } +
          calls.flat_map { |name| @called.add?(name) ? of_call(name) : [] }
      end

      # The mode and the gem's own variables stand for the module.
      def variable(name)
        return receiver if (receiver in Handle) && name.match?(/\A@(training\z|torchc_)/)

        @variables |= [name.to_sym]
        Contents::GET.bind_call(receiver, name)
      end

      def of_call(name)
        method = METHOD.bind_call(receiver, name)
        method = method.super_method while method.owner.is_a?(ModuleWatch::Cover)
        return [] if method.owner == Kernel && Kernel.private_method_defined?(name)

        code = RubyVM::InstructionSequence.of(method)
        return of_self(code.disasm) if code

        [method.source_location ? variable("@#{method.original_name}") : receiver] # An attr_reader has a location.
      rescue NameError
        [receiver]
      end
    end
  end
end
