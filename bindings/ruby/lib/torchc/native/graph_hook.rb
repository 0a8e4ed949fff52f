# frozen_string_literal: true

module Torch
  module Native
    # A hook on a tensor inside a graph. The graph holds the block, and the block's variables mostly
    # hold the graph, so neither could ever be freed. Once a pass has used the graph up, the
    # tensor's Ruby object holds the block in the graph's place.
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

      def initialize(hook, holder)
        @hook = hook
        @holder = holder
      end

      def call(gradient)
        Thread.current[KEY]&.push(self)
        @hook.call(gradient)
      end

      def let_go = Callbacks.hand_over(self, @holder)
    end
  end
end
