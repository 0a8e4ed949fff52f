# frozen_string_literal: true

# Modes. Each belongs to the fiber that sets it, and a new thread or fiber starts without any.
module Torch
  class << self
    def no_grad(&) = set_grad_enabled(false, &)

    def enable_grad(&) = set_grad_enabled(true, &)

    # For the block or, without one, from now on.
    def set_grad_enabled(enabled, &)
      torchc_switch(:set_grad_enabled, [grad_enabled? || inference_mode?], [enabled], &)
    end
    alias grad_enabled set_grad_enabled

    def inference_mode(enabled = true, &) # rubocop:disable Style/OptionalBooleanParameter
      torchc_switch(:set_inference_mode, [inference_mode?], [enabled], &)
    end

    def autocast(device_type = "cpu", dtype: nil, enabled: true, &block)
      dtype ||= Device.new(device_type).type == "cpu" ? :bfloat16 : :float16
      torchc_switch(:set_autocast, [device_type, get_autocast(device_type)], [device_type, (dtype if enabled)], &block)
    end

    private

    def torchc_switch(setter, before, during)
      modes = Native.functions("context")
      begin
        modes.public_send(setter, *during)
        yield if block_given?
      ensure
        Thread.handle_interrupt(Native::Context::UNINTERRUPTED) { modes.public_send(setter, *before) } if block_given?
      end
    end
  end
end
