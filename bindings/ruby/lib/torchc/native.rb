# frozen_string_literal: true

%w[library description enum traits repeatable c owner context census batch memory scope callbacks lower values origins
   encoder tensor_info arrays indices type argument overload keywords call_source fitting function binder namespaces
   members member_order contents closure holders twin graph_hook hook_cycles record snapshot module_watch watched_step
   forked].each do |name|
  require_relative "native/#{name}"
end

module Torch
  # What connects the gem to the library. None of it is public.
  module Native
    @functions = {}

    # An object whose methods are a name space's functions, just as the library has them.
    def self.functions(namespace) = @functions[namespace] ||= Object.new.extend(Binder.new([namespace], :function))

    # Replaces a method in one step, so that other threads always find one.
    def self.redefine(owner, name, method)
      owner.alias_method(name, name) if owner.method_defined?(name, false) # Ruby then does not warn.
      owner.define_method(name, method)
    end

    # The keywords for the positional arguments of `to`.
    def self.targets(given)
      given.compact.reduce({}) do |keywords, target|
        next keywords.merge(device: target.device, dtype: target.dtype) if target.is_a?(Tensor)

        keywords.merge((target.is_a?(Symbol) && Enums::ScalarType.codes.key?(target) ? :dtype : :device) => target)
      end
    end
  end
end
