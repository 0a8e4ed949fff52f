# frozen_string_literal: true

module Torch
  # Copies of a tensor, and what serializers get. `clone` is PyTorch's operator.
  class Tensor < Handle
    include Native::Dumpable

    # Reads what Marshal.dump wrote in version 0.1.0.
    def self._load(bytes) = Torch.load_bytes(bytes)

    def dup = detach.clone

    def as_json(*) = tolist

    # This fixes the Ruby object, not the elements. A scope could not hand it on afterwards.
    def freeze
      Torch.keep(self).torchc_callbacks unless frozen?
      super
    end

    private

    def torchc_state = { "device" => device.to_s, "file" => Torch.save_bytes(self) }

    def torchc_restore(state)
      torchc_take(Torch.keep(Torch.load_bytes(state.fetch("file"), state.fetch("device"))))
    end
  end
end
