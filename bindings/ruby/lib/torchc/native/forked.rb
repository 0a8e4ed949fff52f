# frozen_string_literal: true

module Torch
  module Native
    # ffi answers calls from the library's own threads on a Ruby thread, which a forked child lacks.
    # ffi 1.15 starts another only when it next makes a callback.
    module Forked
      def self.answer_callbacks = FFI::Function.new(:void, []) { nil }

      def _fork = super.tap { |child| Forked.answer_callbacks if child == 0 }

      def daemon(...) = super.tap { Forked.answer_callbacks }
    end
  end
end
