# frozen_string_literal: true

module Torch
  module NN
    # A module's parameters, buffers and children.
    class Module < Handle
      def parameters(recurse: true) = named_parameters(recurse:).values

      def named_parameters(prefix: "", recurse: true) = torchc_tensors(:named_parameters, prefix, recurse)

      def buffers(recurse: true) = named_buffers(recurse:).values

      def named_buffers(prefix: "", recurse: true) = torchc_tensors(:named_buffers, prefix, recurse)

      def children = named_children.values

      def named_children
        torchc_members.push
        torchc_library.named_children(self)
      end

      def modules = torchc_read(:modules)

      def named_modules = torchc_read(:named_modules)

      def add_module(name, child) = torchc_register(:add_module, name, child)

      def register_parameter(name, parameter) = torchc_register(:add_parameter, name, parameter)

      def register_buffer(name, tensor, persistent: true) = torchc_register(:add_buffer, name, tensor, persistent)

      # Calls the block with each descendant, and then with this module.
      def apply(callable = nil, &block)
        children.each { |child| child.apply(callable || block) }
        (callable || block).call(self)
        self
      end

      private

      def torchc_register(action, name, *arguments)
        torchc_require_unfrozen
        torchc_members.order.register(action, name.to_s, *arguments)
        self
      end

      def torchc_tensors(listing, prefix, recurse)
        known = {}
        torchc_members.each_in_tree do |members|
          members.push
          members.held.each_value { |member| known[member.torchc_identity] = member if member.is_a?(Tensor) }
        end
        torchc_library.public_send(listing, self, recurse).each_with_object({}) do |(name, tensor), named|
          named[prefix.empty? ? name : "#{prefix}.#{name}"] = known.fetch(tensor.torchc_identity) do
            listing == :named_parameters ? Parameter.torchc_adopt(tensor) : Torch.keep(tensor)
          end
        end
      end
    end
  end
end
