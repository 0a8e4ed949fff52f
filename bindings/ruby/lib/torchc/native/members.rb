# frozen_string_literal: true

module Torch
  module Native
    # Keeps a module's instance variables and the library's view of it the same. It holds the Ruby
    # objects of the module's parameters, buffers and children, so those live as long as it does.
    class Members
      # By the library's number for the module.
      KNOWN = ObjectSpace::WeakMap.new
      # Of instance variables; nil for the gem's own.
      NAMES = Hash.new { |names, variable| names[variable] = (-variable[1..] unless variable.start_with?("@torchc_")) }
      VARIABLE = /\A[[:alpha:]_]\w*\z/

      # For a call that takes modules as arguments, and may read or change them.
      def self.lend(modules)
        lent = modules.flatten.compact.map(&:torchc_members)
        lent.each(&:push_tree)
        yield.tap { lent.each(&:pull_tree) }
      end

      attr_accessor :owner
      # `buffers` says of each buffer's name whether it is persistent.
      attr_reader :held, :buffers, :order

      def initialize(owner)
        @owner = owner
        @held = {}
        @buffers = {}
        @names = {}
        @order = MemberOrder.new(self)
        KNOWN[library.id(owner)] = self
      end

      def children = held.select { |_, member| member.is_a?(NN::Module) }

      # Of the members of that class, in order. It is kept, so that indexing takes constant time.
      def names(kind) = @names[kind] ||= held.keys.select { |name| held[name].is_a?(kind) }

      # Yields this module's Members, and then each descendant's.
      def each_in_tree(seen = {}.compare_by_identity, &)
        return if seen.key?(self)

        yield seen[self] = self
        held.values.grep(NN::Module) { |child| child.torchc_members.each_in_tree(seen, &) }
      end

      def push_tree = each_in_tree(&:push)

      def pull_tree = each_in_tree(&:pull)

      # Tells the library what the instance variables hold.
      def push
        order.each_variable do |variable|
          name = NAMES[variable] or next
          value = @owner.instance_variable_get(variable)
          assign(name, value) unless @held[name].equal?(value)
        end
      end

      # Takes from the library what it holds.
      def pull
        found = library.named_parameters(owner, false, false)
                       .to_h { |name, tensor| [name, same(name, tensor) || NN::Parameter.torchc_adopt(tensor)] }
        library.named_buffers(owner, false, false).each do |name, tensor|
          buffers[name] = buffers.fetch(name, true)
          found[name] = same(name, tensor) || Torch.keep(tensor)
        end
        replace(found.merge(library.named_children(owner, false)))
      end

      # Does what assigning to the instance variable means.
      def assign(name, value)
        return if held[name].equal?(value)

        if value.is_a?(NN::Module) then add_module(name, value)
        elsif buffers.key?(name) && (value in Tensor | nil) then add_buffer(name, value, buffers[name])
        elsif value.is_a?(NN::Parameter) || (value.nil? && held[name].is_a?(Tensor)) then add_parameter(name, value)
        elsif held[name] then remove(name)
        end
      end

      # As `assign`, for a setter, which can refuse what would drop a member by mistake.
      def write(name, value)
        unless (value in NN::Module | NN::Parameter | nil) || (buffers.key?(name) && value.is_a?(Tensor))
          raise ArgumentError, "#{name} must be a module, a Parameter or nil, not #{value.class}"
        end

        assign(name, value)
        hold(name, value)
      end

      # Gives each child of that class name what Ruby knows of `original`, which it is a copy of.
      def adopt_copies(original, class_name)
        children.each do |name, child|
          hold(name, Twin.of(original, child)) if library.class_name(child) == class_name
        end
      end

      def add_module(name, child)
        child = NN::Lambda.of(child)
        remove(name) if held[name].is_a?(Tensor)
        library.add_module(owner, name, child)
        hold(name, child)
      end

      def add_parameter(name, tensor)
        remove(name) if held[name].is_a?(NN::Module)
        library.register_parameter(owner, name, tensor)
        hold(name, tensor.nil? || tensor.is_a?(NN::Parameter) ? tensor : NN::Parameter.torchc_adopt(tensor))
      end

      def add_buffer(name, tensor, persistent)
        library.register_buffer(owner, name, tensor, persistent)
        holder_of(name).then { |holder, last| holder.buffers[last] = persistent }
        hold(name, Torch.keep(tensor))
      end

      def remove(name)
        library.remove(owner, name)
        buffers.delete(name)
        held.delete(name)
        @names.clear
      end

      def member?(name)
        push if VARIABLE.match?(name) && !holds?("@#{name}", held[name])
        held.key?(name)
      end

      # Whether it has a parameter, a buffer or an option of this name, even one that is nil.
      def attribute?(name)
        return true if buffers.key?(name) || library.options(owner).key?(name) || !library.attribute(owner, name).nil?

        library.get_parameter(owner, name).nil?
      rescue Error::Key
        false
      end

      protected

      def hold(name, member)
        return holder_of(name).then { |holder, last| holder.hold(last, member) } if name.include?(".")

        renumber(name, member)
        member ? held[name] = member : held.delete(name)
        store(:"@#{name}", member) if VARIABLE.match?(name)
      end

      private

      def library = Native.functions("module")

      def same(name, tensor) = (held[name] if tensor.eql?(held[name]))

      def replace(found)
        (held.keys - found.keys).each { |name| hold(name, nil) }
        held.clear
        @names.clear
        found.each { |name, member| hold(name, member) }
        store(:@training, library.is_training(owner))
      end

      # The Members that a dotted name leads to, and the name's last part. The library has made the way.
      def holder_of(name)
        *steps, last = name.split(".")
        holder = steps.reduce(self) do |members, step|
          members.hold(step, library.get_submodule(members.owner, step)) unless members.held.key?(step)
          members.held[step].torchc_members
        end
        [holder, last]
      end

      def renumber(name, member)
        if !held.key?(name) then @names.each { |kind, names| names << name if member.is_a?(kind) }
        elsif member.nil? then @names.clear
        end
      end

      def holds?(variable, value) = owner.instance_variable_get(variable).equal?(value)

      # A frozen module can still be read.
      def store(variable, value)
        owner.instance_variable_set(variable, value) unless owner.frozen? && holds?(variable, value)
      end
    end
  end
end
