# frozen_string_literal: true

module Torch
  module Native
    # Which calls may start again after running out of memory: only those that cannot have changed
    # anything. On the CPU few get so far, since the allocation itself waits for a collection.
    module Repeatable
      NAMESPACES = %w[aten torch functional tensor io model].freeze
      # With one of these, a function may draw random numbers, or write what its schema does not say.
      EFFECTS = /\A(running_\w+|inplace|max_norm|training|dropout_p|_random_samples|tau)\z/
      # These allocate their one result, and only then draw.
      DRAWING_LAST = /\Arand(n|int)?(_like)?\z/
      LAYERS = /\A(Module(List|Dict)|Sequential|Identity|Linear|Bilinear|Embedding|Conv(Transpose)?\dd|
                  (Layer|Group|RMS)Norm|(Adaptive)?(Max|Avg)Pool\dd|(Unf|F)latten|Upsample|
                  ReLU6?|LeakyReLU|PReLU|[CGS]?ELU|SiLU|Mish|Hardswish|Tanh|Sigmoid|(Log)?Softmax)\z/x
      EVALUATING_LAYERS = /\A(Dropout(\dd)?|BatchNorm\dd|RNN|LSTM|GRU|MultiheadAttention|Transformer\w*)\z/

      class << self
        # Ruby source for it, which is evaluated only after a failure.
        def source(overload)
          entry = overload.entry
          return function?(entry).to_s unless entry["namespace"] == "module"
          return (entry["name"] == "deep_copy").to_s unless %w[call call_builtin].include?(entry["name"])

          "Repeatable.forward?(#{overload.variable("self")}, hooks: #{entry["name"] == "call"})"
        end

        def function?(entry)
          NAMESPACES.include?(entry["namespace"]) && !entry["results"].empty? &&
            entry["arguments"].none? { |argument| effect?(argument) } &&
            (!entry["random"] || DRAWING_LAST.match?(entry["name"]))
        end

        # Without `hooks`, the call ran neither the module's own hooks nor its Ruby forward.
        def forward?(mod, hooks: true)
          (!hooks || mod.torchc_plain?) && layer?(mod) && mod.torchc_members.children.each_value.all? { forward?(_1) }
        end

        private

        # Spectral normalization, for one, updates buffers as it trains.
        def layer?(mod)
          name, = Namespaces.constructors.find { |_, layer| mod.is_a?(layer) }
          return false if Native.functions("module").options(mod).values_at("inplace", "max_norm").any?
          return LAYERS.match?(name) && mod.torchc_members.buffers.empty? if mod.training

          LAYERS.match?(name) || EVALUATING_LAYERS.match?(name)
        end

        def effect?(argument)
          argument["written"] || argument["type"] == "Callback" || EFFECTS.match?(argument["name"])
        end
      end
    end
  end
end
