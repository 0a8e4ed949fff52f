# frozen_string_literal: true

module Torch
  module Native
    # A mixin with the functions of some name spaces. Each becomes a method when it is first called.
    # A class that includes it can wrap one of them, and reach it with `super`.
    class Binder < ::Module
      # `prefix` is left out of the Ruby names. The block chooses among the entries of a name.
      def initialize(namespaces, form, prefix: "", &filter)
        super(&nil)
        @namespaces = namespaces
        @form = form
        @prefix = prefix
        @filter = filter
        @functions = {}
        define_lookup
        cover_inherited
      end

      # The Function that a Ruby name stands for, or nil.
      def function(name)
        @functions.fetch(name) do
          entries = entries_for(name.to_s)
          @functions[name] = Function.new(name, entries, @form) if entries
        end
      end

      # Defines the method, and returns it.
      def bind(name)
        function(name)&.compiled&.tap { |method| Native.redefine(self, name, method) }
      end

      private

      def define_lookup
        binder = self
        define_method(:method_missing) do |name, *given, **keywords, &block|
          method = binder.bind(name)
          method ? method.bind_call(self, *given, **keywords, &block) : super(name, *given, **keywords, &block)
        end
        define_method(:respond_to_missing?) { |name, all| !binder.function(name).nil? || super(name, all) }
      end

      # Names such as `sum` and `rand` would never reach method_missing.
      def cover_inherited
        binder = self
        inherited = (Object.instance_methods + Kernel.private_instance_methods + Enumerable.instance_methods) << :clamp
        inherited.uniq.each do |name|
          next unless listed?("#{@prefix}#{name}") && entries_for(name.name)

          define_method(name) do |*given, **keywords, &block|
            binder.bind(name).bind_call(self, *given, **keywords, &block)
          end
        end
      end

      def listed?(name) = @namespaces.any? { |namespace| Description::NAMESPACES.dig(namespace, name) }

      def entries_for(name)
        spellings(name).product(@namespaces).each do |spelling, namespace|
          entries = Description.overloads(namespace, "#{@prefix}#{spelling}").select { |entry| offered?(entry) }
          entries.select! { |entry| entry["results"].map { _1["as"] } == ["bool"] } if name.end_with?("?")
          return entries unless entries.empty?
        end
        nil
      end

      def spellings(name)
        stem = name.chop
        { "!" => ["#{stem}_"], "?" => ["is_#{stem}", stem], "=" => ["set_#{stem}"] }.fetch(name[-1]) do
          [name, "get_#{name}"]
        end
      end

      def offered?(entry)
        return false if @filter && !@filter.call(entry)
        return entry["variants"].include?(@form.name) if entry["kind"] == "operator"

        @form != :method || entry["arguments"].first&.fetch("name") == "self"
      end
    end
  end
end
