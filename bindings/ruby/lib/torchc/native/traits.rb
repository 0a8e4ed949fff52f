# frozen_string_literal: true

module Torch
  module Native
    # How a function of the description must be called.
    module Traits
      LONG_PRIMITIVES = /\Atorchc_tensor_(read|from_memory|[gs]et_item)/
      QUICK_NAMESPACES = %w[value context options spelling].freeze
      QUICK_NAMES = %w[grad shape device size stride from_number].freeze
      # These look like queries, but may wait for a device.
      LONG_NAMES = %w[item is_nonzero _local_scalar_dense].freeze
      SETTING_NAMES = %w[set_option add_param_group load_state_dict].freeze

      class << self
        # Whether it always returns so soon that it can keep the GVL.
        def quick?(entry)
          return !LONG_PRIMITIVES.match?(entry["symbol"]) if entry["kind"] == "primitive"
          return true if QUICK_NAMESPACES.include?(entry["namespace"])
          return false if !%w[aten tensor].include?(entry["namespace"]) || LONG_NAMES.include?(entry["name"])

          QUICK_NAMES.include?(entry["name"]) || query?(entry)
        end

        # Whether it runs no callback and makes at most one handle, a tensor. Such a call needs no guard.
        def simple?(entry)
          return true if entry["symbol"] == "torchc_capture_try_replay"
          return false unless %w[aten torch functional].include?(entry["namespace"]) || quick?(entry)
          return false if entry["arguments"].any? { |argument| %w[Value Callback Module].include?(argument["type"]) }

          [[], ["Tensor"]].include?(entry["results"].select { |result| result["owned"] }.map { |result| result["as"] })
        end

        # The Type that encodes one of its Value arguments.
        def value_type(entry, name)
          return "Settings" if entry["kind"] == "constructor" || %w[dispatch tensor].include?(entry["namespace"])
          return "Settings" if name == "metadata" || SETTING_NAMES.include?(entry["name"])

          entry["namespace"] == "io" ? "Saved" : "Value"
        end

        private

        def query?(entry)
          result = entry["results"].first or return false
          entry["arguments"].size == 1 && !result["owned"] && !result["alias"]
        end
      end
    end
  end
end
