# frozen_string_literal: true

module Torch
  module NN
    # How a Ruby module and the library's module stay one thing.
    class Module < Handle
      LIBRARY = Native::Binder.new(["module"], :method)
      private_constant :LIBRARY

      # A module that Ruby has seen before comes back as the same object.
      def self.torchc_wrap(context, id)
        plain = Module.allocate.torchc_hold(id, context.detach(id))
        library = Native.functions("module")
        known = Native::Members::KNOWN[library.id(plain)]
        return known.owner if known

        builtin = Native::Namespaces.constructors.fetch(library.class_name(plain), Module)
        (builtin <= Module ? builtin : Module).allocate.torchc_become(plain).tap { |mod| mod.torchc_members.pull }
      end

      # A subclass need not call `super`, so the library's module is made when it is first needed.
      def torchc_id
        return @torchc_id if @torchc_id

        Native::Context.current.guard do |context|
          id = context.check(Native::C.module_new(context.id, "Module", 0))
          torchc_hold(id, context.detach(id))
          torchc_constructed([])
        end
        @torchc_id
      end

      def torchc_members
        torchc_id
        @torchc_members
      end

      # Takes the place of another object for the same module.
      def torchc_become(other)
        torchc_take(other)
        @torchc_members = other.torchc_members || Native::Members.new(self)
        @torchc_members.owner = self
        Native::Scope.spare(self) unless torchc_builtin?
        self
      end

      # Whether the library alone says what it does.
      def torchc_builtin?
        if @torchc_builtin.nil?
          @torchc_builtin = instance_of?(Module) || Native::Namespaces.constructors.value?(self.class)
        end
        @torchc_builtin
      end

      # Whether calling it runs no Ruby.
      def torchc_plain? = torchc_builtin? && !@torchc_hooked

      def eql?(other) = equal?(other)
      alias == eql?

      def hash = object_id.hash

      # A built-in layer does not look at its instance variables before each call.
      def instance_variable_set(name, value)
        super.tap { torchc_members.assign(name[1..], value) if torchc_builtin? && value.is_a?(Handle) }
      end

      private

      def torchc_library = Native.functions("module")

      def torchc_read(function, ...)
        torchc_members.push_tree
        torchc_library.public_send(function, self, ...)
      end

      def torchc_change(...)
        torchc_read(...).tap { torchc_members.pull_tree }
      end

      def torchc_constructed(arguments)
        super
        @torchc_members = Native::Members.new(self)
        @torchc_members.pull
        torchc_adopt_copies(@torchc_uses.grep(Module))
        return if torchc_builtin?

        torchc_library.options(self).each do |name, value|
          unless instance_variable_defined?(:"@#{name}") || torchc_tensor?(name)
            instance_variable_set(:"@#{name}",
                                  value)
          end
        end
        torchc_library.set_class_name(self, self.class.name.split("::").last) if self.class.name
        torchc_override
        # A layer's constructor ends with this, and a subclass may have its own.
        reset_parameters if self.class.method_defined?(:reset_parameters) && torchc_members.held.values.any?(Parameter)
      end

      # The option `bias` is true or false, but `@bias` is the parameter.
      def torchc_tensor?(name) = torchc_library.attribute(self, name).nil?

      # A constructor such as TransformerEncoder's holds copies of the modules that it was given.
      def torchc_adopt_copies(given)
        return if given.empty?

        (given - modules).each do |original|
          next if original.modules.all?(&:torchc_plain?)

          name = torchc_library.class_name(original)
          modules.each { |parent| parent.torchc_members.adopt_copies(original, name) }
        end
      end

      # Members and options are readable and writable by name. So are the library's other functions
      # on modules, and the methods of a loaded model.
      def method_missing(name, *arguments, **keywords, &)
        case torchc_meaning(name)
        when :member then torchc_members.held[name.name]
        when :option then torchc_library.attribute(self, name)
        when :setter then torchc_write(name.name.chop, arguments.fetch(0))
        when :function then torchc_change(name, *arguments, **keywords, &).then { |result| result.nil? ? self : result }
        when :method then torchc_library.call_method(self, name, arguments, keywords)
        else super
        end
      end

      def respond_to_missing?(name, all) = !torchc_meaning(name).nil? || super

      def torchc_meaning(name)
        return if name.start_with?("torchc_") || %i[to_ary to_a to_str to_hash to_path].include?(name)

        return :member if torchc_members.member?(name.name)
        return :option if torchc_members.attribute?(name.name)
        return :setter if name.end_with?("=") && %i[member option].include?(torchc_meaning(name.name.chop.to_sym))
        return :method if torchc_library.method_names(self).include?(name.name)

        :function if LIBRARY.function(name)
      end

      def torchc_write(name, value)
        torchc_require_unfrozen
        members = torchc_members
        if value.is_a?(Module) || value.is_a?(Parameter) || members.held.key?(name) || members.buffers.key?(name)
          members.write(name, value)
        else
          torchc_library.set_option(self, name, value)
          instance_variable_set(:"@#{name}", value) unless torchc_builtin?
        end
      end
    end
  end
end
