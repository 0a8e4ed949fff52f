# frozen_string_literal: true

module Torch
  module Native
    # Torch.scope. The library owns the tensors; this finds the ones that must outlive it.
    module Scope
      # Held collections beyond this size are taken for plain data if they start with it.
      LARGE = 256
      HOLDERS = ObjectSpace::WeakMap.new

      class << self
        def run(context, outer = context.scope_depth)
          context.guard { context.scope_depth += 1 if context.check(C.scope_open(context.id)) }
          result = yield
        ensure
          context.guard { close(context, result) } if context.scope_depth > outer
        end

        # No scope frees the tensors in this object's instance variables.
        def spare(holder)
          HOLDERS[holder.object_id] = holder # rubocop:disable Lint/HashCompareByIdentity
        end

        def detach(context, objects)
          each_scoped_tensor(objects) do |tensor|
            tensor.torchc_hold(tensor.torchc_id, context.detach(tensor.torchc_id))
          end
        end

        private

        def close(context, result)
          held = HOLDERS.values.flat_map { |holder| variables(holder) }
          detach(context, held)
          return detach(context, [result]) if context.scope_depth == 1

          each_scoped_tensor([result]) { |tensor| C.scope_keep(context.id, tensor.torchc_id) }
        ensure
          context.scope_depth -= 1
          C.scope_close(context.id)
          Memory.check
        end

        def each_scoped_tensor(pending)
          seen = {}.compare_by_identity
          until pending.empty?
            case (object = pending.pop)
            when Tensor then yield object if object.torchc_scoped? && C.is_live(object.torchc_id)
            when nil, true, false, Numeric, String, Symbol, ::Module, Handle, Members, Batch, Owner then next
            else pending.concat(parts(object)) unless seen.key?(object) || !(seen[object] = true)
            end
          end
        end

        def parts(object)
          case object
          when Array then plain_data?(object) ? [] : object
          when Hash then [object.keys, object.values]
          when Struct then object.to_a
          when Kernel then object.class.respond_to?(:members) ? [object.to_h] : variables(object)
          else []
          end
        end

        def plain_data?(items)
          items.size > LARGE && [items.first, items.last].all? { |item| item.is_a?(Numeric) || item.is_a?(String) }
        end

        def variables(object) = object.instance_variables.map! { |name| object.instance_variable_get(name) }
      end
    end
  end
end
