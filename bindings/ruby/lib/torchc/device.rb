# frozen_string_literal: true

module Torch
  # Where a tensor lives. Wherever one is expected, its name does as well.
  class Device
    @named = {}

    # From a name that the library gave.
    def self.torchc_named(name)
      @named[name] ||= allocate.tap { |device| device.send(:assign, name) }
    end

    attr_reader :type, :index

    def initialize(name, index = nil)
      name = "cuda:#{name}" if name.is_a?(Integer)
      assign(Native.functions("value").from_device([name, *index].join(":")).to_s)
    end

    def index? = !index.nil?

    def to_s = @name.dup

    def ==(other) = (other in Device | String) && to_s == other.to_s

    def eql?(other) = other.is_a?(Device) && self == other

    def hash = [Device, type, index].hash

    def as_json(*) = to_s

    def inspect = Native.functions("value").repr(self)

    private

    def assign(name)
      @name = name.dup.force_encoding(Encoding::UTF_8).freeze
      type, index = @name.split(":")
      @type = -type
      @index = index&.to_i
      freeze
    end
  end
end
