# frozen_string_literal: true

module Torch
  module Native
    # The autograd graph holds a tensor's hook, whose block mostly has variables that hold the graph.
    # The collector cannot see through the library. So for one collection the graph's edges are
    # copied into Ruby, and a hook belongs to just the tensors from which a pass could reach it.
    module HookCycles
      LOCK = Mutex.new

      class << self
        # The block collects garbage. Running out of memory in here leads here again, hence the lock.
        def breaking(&)
          Thread.handle_interrupt(Context::UNINTERRUPTED) do
            next yield unless LOCK.try_lock

            pinned = []
            tokens = Fiber.new(blocking: true) { mirror(pinned) }.resume # Leaves no tensor on this stack.
            Callbacks.without_holding(tokens, &).tap { pinned.clear }
          ensure
            LOCK.unlock if pinned
          end
        end

        private

        # Returns the tokens of the hooks that tensors now hold. A frozen tensor's go into `pinned`.
        def mirror(pinned)
          hooks = Callbacks.unowned.select { |_, entry| entry.callable.is_a?(GraphHook) && entry.callable.settled? }
          tensors = Census.tensors unless hooks.empty?
          nodes = (tensors && graph(tensors, pinned)) or return []
          hooks.select { |_, entry| nodes.fetch(entry.callable.node, nil)&.push(entry) }.keys
        rescue Error::Handle, Error::OutOfMemory # Another thread may have closed a scope.
          []
        end

        # Each node is an Array of those that it leads to.
        def graph(tensors, pinned)
          tensors.select! { |tensor| C.is_live(tensor.torchc_id) && tensor.requires_grad }
          edges = Autograd.graph_edges(tensors) or return
          nodes = Hash.new { |all, number| all[number] = [] }
          edges.each_slice(2) { |from, to| nodes[from] << nodes[to] }
          tensors.each do |tensor|
            node = nodes[tensor.torchc_identity]
            tensor.frozen? ? pinned << node : tensor.torchc_graph = node
          end
          nodes
        end
      end
    end
  end
end
