# frozen_string_literal: true

# Seeds. The library takes and gives them as the bits of a uint64.
module Torch
  # A random number generator.
  class Generator < Handle
    include Native::Copyable

    def self.torchc_seed_bits(seed)
      seed.is_a?(Integer) && seed.bit_length == 64 && seed.positive? ? seed - (1 << 64) : seed
    end

    def manual_seed(seed) = super(Generator.torchc_seed_bits(seed))

    def seed = super % (1 << 64)

    def initial_seed = super % (1 << 64)

    private

    def torchc_state = { "device" => device.to_s, "state" => state }

    def torchc_restore(saved)
      torchc_take(Generator.new(saved.fetch("device")).tap { |made| made.state = saved.fetch("state") })
    end
  end

  # The default generator.
  module Random
    def self.manual_seed(seed) = Torch.manual_seed(seed)

    def self.initial_seed = Generator.default.initial_seed

    # Seeds every device from the system's entropy, and returns the seed.
    def self.seed = Generator.new.seed.tap { |seed| manual_seed(seed) }
  end

  def self.manual_seed(seed)
    super(Generator.torchc_seed_bits(seed))
    Generator.default
  end
end
