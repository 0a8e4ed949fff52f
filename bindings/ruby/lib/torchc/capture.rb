# frozen_string_literal: true

# Capture and replay.
module Torch
  # Records a block, a Proc or a module, and then replays it without running any Ruby.
  def self.capture(step = nil, &block) = Capture.new(step || block)

  # A step and its recordings.
  class Capture < Handle
    def self.of_module(step) = new(step)

    # Takes the step once.
    def call(*arguments)
      replayed = try_replay(arguments) if arguments.all?(Tensor)
      return replayed if replayed
      raise ArgumentError, "a Symbol would reach a captured step as a String; pass that" if arguments.any?(Symbol)

      run(arguments)
    end

    def to_proc = method(:call).to_proc
  end
end
