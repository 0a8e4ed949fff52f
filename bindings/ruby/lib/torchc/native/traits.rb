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
      REPEATABLE_NAMESPACES = %w[aten torch functional nn tensor io model].freeze
      REPEATABLE_MODULE_NAMES = %w[call call_builtin call_method to deep_copy].freeze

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

        # Whether it can start again after running out of memory. A backward pass or a step may be half done.
        def repeatable?(entry)
          return REPEATABLE_MODULE_NAMES.include?(entry["name"]) if entry["namespace"] == "module"

          REPEATABLE_NAMESPACES.include?(entry["namespace"]) && !entry["results"].empty?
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
