# frozen_string_literal: true

module Torch
  module Native
    # Gives the library's deep copy of a module what only Ruby knows: the class and the instance
    # variables of each module in it.
    class Twin
      def self.of(original, copy) = new.twin(original, copy)

      def initialize
        @copies = {}.compare_by_identity
        @stale = []
      end

      def twin(original, copy)
        made = match(original, copy)
        @holders = Holders.new(@copies.keys)
        pairs = @copies.to_a.select { |source, _| source.is_a?(NN::Module) }
        pairs.each { |source, target| copy_variables(source, target) }
             .each { |source, target| target.__send__(:initialize_copy, source) }
        refuse_stale_procs(made) unless @stale.empty?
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
          when Array, Set, Hash, Struct then copy_items(value) { |item| copied(item) }
          else rebound(value)
          end
        end
      end

      # Any other object is shared, unless it leads to the original's members.
      def rebound(value)
        @copies.fetch(value) do
          next value unless @holders.include?(value)

          case value
          when Proc then value.tap { @stale << value }
          when Method then rebound_method(value, rebound(value.receiver))
          when Array, Set, Hash, Struct then copy_items(value) { |item| rebound(item) }
          when *Contents::RECORDS then @copies[value] = value.with(**value.to_h.transform_values { rebound(_1) })
          else rebound_object(value)
          end
        end
      end

      def rebound_method(method, receiver)
        inherited = receiver.is_a?(method.owner) && method.owner.method_defined?(method.name)
        inherited ? method.unbind.bind(receiver) : receiver.method(method.name)
      end

      # A delegator's `clone` would copy its target once more.
      def rebound_object(object)
        made = @copies[object] = (object in Kernel) ? object.clone(freeze: false) : object.class.allocate
        Contents::VARIABLES.bind_call(object).each do |name|
          Contents::SET.bind_call(made, name, rebound(Contents::GET.bind_call(object, name)))
        end
        (object in Kernel) && object.frozen? ? made.freeze : made
      end

      def copy_items(collection, &)
        made = @copies[collection] = collection.dup
        case made
        when Hash then rebind_keys(made.transform_values!(&))
        when Struct then made.each_pair { |name, item| made[name] = yield item }
        else made.map!(&)
        end
      end

      def rebind_keys(hash)
        rebound(hash.default_proc)
        return hash if hash.each_key.none? { |key| @holders.include?(key) }

        pairs = hash.to_a
        pairs.each_with_object(hash.clear) { |(key, item), made| made[rebound(key)] = item }
      end

      # A Proc cannot be given another `self` or other variables.
      def refuse_stale_procs(made)
        holders = Holders.new(@stale)
        made.modules.each do |mod|
          name = mod.instance_variables.find { |it| holders.include?(mod.instance_variable_get(it)) } or next
          raise TypeError, "a #{made.class} cannot be copied, because a Proc in #{mod.class}'s #{name} would still " \
                           "use the original's members; use a Method, or make the Proc again in initialize_copy"
        end
      end
    end
  end
end
