# frozen_string_literal: true

module Torch
  module Native
    # Gives the library's deep copy of a module what only Ruby knows: the class and the instance
    # variables of each module in it.
    class Twin
      def self.of(original, copy) = new.twin(original, copy)

      def initialize
        @copies = {}.compare_by_identity
      end

      def twin(original, copy)
        made = match(original, copy)
        @copies.to_a.each { |source, target| copy_variables(source, target) if source.is_a?(NN::Module) }
        made
      end

      private

      def match(original, copy)
        @copies[original] ||= begin
          members = copy.torchc_members
          members.buffers.merge!(original.torchc_members.buffers)
          members.held.merge!(original.torchc_members.held.slice(*members.held.keys)) do |_, copied, source|
            source.is_a?(Tensor) ? @copies[source] ||= copied : match(source, copied)
          end
          blank(original).torchc_become(copy)
        end
      end

      # Of the same class, with the same singleton methods and no instance variables.
      def blank(original)
        Kernel.instance_method(:clone).bind_call(original, freeze: false).tap do |made|
          made.torchc_variables.each { |name| made.remove_instance_variable(name) }
        end
      end

      def copy_variables(source, target)
        (source.instance_variables + (source.torchc_variables & %i[@torchc_hooked @torchc_builtin])).each do |name|
          target.instance_variable_set(name, copied(source.instance_variable_get(name)))
        end
        target.torchc_callbacks.merge!(source.torchc_callbacks)
      end

      def copied(value)
        @copies.fetch(value) do
          case value
          when NN::Module then @copies[value] = value.deep_dup
          when Tensor, String, Copyable then @copies[value] = Torch.keep(value.dup)
          when Array, Set then (@copies[value] = value.dup).map! { |item| copied(item) }
          when Hash then (@copies[value] = value.dup).transform_values! { |item| copied(item) }
          when Struct then (@copies[value] = value.dup).each_pair { |name, item| @copies[value][name] = copied(item) }
          else value
          end
        end
      end
    end
  end
end
