# frozen_string_literal: true

module Torch
  module Native
    # A captured step, and the state of the Ruby modules that its recordings rest on.
    class WatchedStep
      # Calls in a row that find a change, after which the user is told that nothing is replayed.
      PATIENCE = 4

      def initialize(step)
        @step = step
        @snapshots = []
        @own_change = nil
        @restarts = 0
        @restarted = false
      end

      # The library calls this to record.
      def call(*arguments)
        snapshot = Snapshot.new
        ModuleWatch.during(snapshot) do
          snapshot.meet_closure(@step)
          @step.call(*arguments)
        end
      ensure
        finish(snapshot)
      end

      # Whether a replay could differ from running the step.
      def outdated? = !@own_change.nil? || !@snapshots.all?(&:current?)

      # The library hears of the changes now, so that it does not take them for the step's.
      def forget
        outdated = @snapshots
        if (@restarts += 1) == PATIENCE
          change = @own_change || outdated.filter_map(&:change).first
          warn "torchc: warning: a captured step is run and not replayed, because #{change}"
        end
        @snapshots = []
        @own_change = nil
        @restarted = true
        outdated.flat_map(&:modules).each { |mod| mod.torchc_members.push }
      end

      private

      # A step that changes a module must run again, even if the caller undoes the change.
      def finish(snapshot)
        @own_change ||= snapshot.change
        @restarts = 0 unless @restarted
        @restarted = false
        # Passing a module to the library makes the recording depend on what the library holds of it.
        snapshot.modules.each { |mod| Native.functions("module").is_training(mod) }
        snapshot.leave_out(@snapshots)
        @snapshots += [snapshot] unless snapshot.empty?
      end
    end
  end
end
