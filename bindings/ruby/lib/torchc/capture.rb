# frozen_string_literal: true

# Capture and replay.
module Torch
  # Records a block, a Proc or a module, and then replays it without running any Ruby.
  def self.capture(step = nil, &block) = Capture.new(step || block)

  # A step and its recordings.
  class Capture < Handle
    def self.of_module(step) = new(step)

    def initialize(step = nil, &block)
      step ||= block
      @torchc_step = step.respond_to?(:call) ? Native::WatchedStep.new(step) : step
      super(@torchc_step, &nil)
    end

    # Takes the step once.
    def call(*arguments)
      replayed = try_replay(arguments) if arguments.all?(Tensor)
      return replayed if replayed
      raise ArgumentError, "a Symbol would reach a captured step as a String; pass that" if arguments.any?(Symbol)

      run(arguments)
    end

    def run(...)
      torchc_start_over if @torchc_step.outdated?
      super
    end

    def try_replay(arguments)
      torchc_start_over if @torchc_step.outdated?
      super
    end

    def stats = super.merge(@torchc_earlier_stats || {}) { |_, now, earlier| now + earlier }

    def to_proc = method(:call).to_proc

    def eql?(other) = equal?(other)
    alias == eql?

    def hash = object_id.hash

    private

    # A new capture in the library, which also has new copies of the arguments: a module may have kept the old ones.
    def torchc_start_over
      Native::Context.current.guard do
        @torchc_earlier_stats = stats
        fresh = Capture.allocate
        Capture.instance_method(:initialize).super_method.bind_call(fresh, @torchc_step)
        @torchc_step.forget
        torchc_hold(fresh.torchc_id, fresh)
      end
    end
  end
end
