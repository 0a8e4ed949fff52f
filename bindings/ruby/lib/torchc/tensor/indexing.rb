# frozen_string_literal: true

module Torch
  # Indexing, with Integers, Ranges, stepped Ranges, nil, true, false, :ellipsis, Arrays and tensors.
  class Tensor < Handle
    def [](*indices)
      context = Thread.current[Native::Context::KEY] || Native::Context.current
      id = if indices.size == 1 && indices[0].is_a?(Integer)
             Native::C.select_int_if_brief(context.if_brief, @torchc_id, 0, indices[0])
           else
             Native::Indices.view(context, @torchc_id, indices)
           end
      result = id == 0 ? torchc_gather(context, indices) : context.light_tensor(id)
    ensure
      context.recover unless result
    end

    def []=(*indices, value)
      value = Torch.tensor(value, dtype:, device:) if value.is_a?(Array)
      raise ArgumentError, "cannot assign #{value.class} to a tensor" unless value in Tensor | Numeric | true | false

      items = Native::Indices.pack(indices)
      function = value.is_a?(Tensor) ? :tensor_set_item : :tensor_set_item_Scalar
      source = value.is_a?(Tensor) ? value.torchc_id : Native::Lower.scalar(value)
      Native::Context.current.unguarded do |context|
        context.check(Native::C.public_send(function, context.id, @torchc_id, items, indices.size, source))
      end
    end

    private

    # This also raises the error that a failed view has left.
    def torchc_gather(context, indices)
      items = Native::Indices.pack(indices)
      context.tensor(context.attempt { Native::C.tensor_get_item(context.id, @torchc_id, items, indices.size) })
    end
  end
end
