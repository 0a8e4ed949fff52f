# frozen_string_literal: true

module Torch
  module Native
    # A captured step, and the state of the Ruby modules that its recordings rest on.
    #
    # Ruby reports no assignment to an instance variable. But only a method or a block of a module can
    # read one, so tracing a recorded run finds every module that matters, before it is read or written.
    class WatchedStep
      # Runs in a row that change a module, after which the user is told that nothing is replayed.
      PATIENCE = 4

      def initialize(step)
        @step = step
        @snapshots = []
        @changing_runs = 0
        @changed = false
      end

      # The library calls this to record.
      def call(*arguments)
        snapshot = Snapshot.new
        tracer = TracePoint.new(:call, :c_call, :b_call) { |point| snapshot.meet(point.self, point.method_id) }
        tracer.enable(target_thread: Thread.current) { @step.call(*arguments) }
      ensure
        finish(snapshot)
      end

      # Whether a replay could differ from running the step.
      def outdated? = @changed || (!@snapshots.empty? && @snapshots.any?(&:change))

      # The library hears of the changes now, so that it does not take them for the step's.
      def forget
        outdated = @snapshots
        @snapshots = []
        @changed = false
        outdated.flat_map(&:modules).each { |mod| mod.torchc_members.push }
      end

      private

      # A step that changes a module must run again, even if the caller undoes the change.
      def finish(snapshot)
        change = snapshot.change
        @changed ||= !change.nil?
        @changing_runs = change ? @changing_runs + 1 : 0
        if @changing_runs == PATIENCE
          warn "torchc: warning: a captured step changes #{change} each time, so it is run and never replayed"
        end
        # Passing a module to the library makes the recording depend on what the library holds of it.
        snapshot.modules.each { |mod| Native.functions("module").is_training(mod) }
        snapshot.leave_out(@snapshots)
        @snapshots += [snapshot] unless snapshot.empty?
      end
    end
  end
end
