# frozen_string_literal: true

module Torch
  module Native
    # A hook on a tensor. Once a pass has used up the graph around it, the tensor's Ruby object holds
    # the block in the graph's place, which a minor collection can free. HookCycles frees the rest.
    class GraphHook
      KEY = :torchc_hooks_run

      # Runs a backward pass that has these arguments. A true one can be `retain_graph`.
      def self.pass(arguments, keywords)
        outer = Thread.current[KEY]
        Thread.current[KEY] = run = []
        yield.tap { run.each(&:let_go) unless (arguments + keywords.values).any?(true) }
      ensure
        Thread.current[KEY] = outer
      end

      attr_reader :node

      def initialize(hook, tensor)
        @hook = hook
        @node = tensor.graph_node
        @holder = tensor.torchc_callbacks unless tensor.leaf?
        @thread = Thread.current
      end

      # Whether no other thread is likely to be building on its graph.
      def settled? = @thread == Thread.current || !@thread.alive?

      def call(gradient)
        Thread.current[KEY]&.push(self) if @holder
        @hook.call(gradient)
      end

      def let_go = Callbacks.hand_over(self, @holder)
    end
  end
end
