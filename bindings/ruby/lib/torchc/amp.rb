# frozen_string_literal: true

module Torch
  # Mixed precision.
  module AMP
    # Scales the loss, so that small gradients survive float16.
    class GradScaler < Handle
      include Native::Copyable

      private

      def torchc_state = { "enabled" => enabled?, "state" => state_dict }

      def torchc_restore(state)
        torchc_take(GradScaler.new(enabled: state.fetch("enabled")).load_state_dict(state.fetch("state")))
      end
    end
  end
end
