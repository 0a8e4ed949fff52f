# frozen_string_literal: true

module Torch
  module Native
    # What any Ruby object holds, even a delegator, which lacks Kernel's methods.
    module Contents
      VARIABLES, GET, SET, CLASS, SINGLETON_METHODS =
        %i[instance_variables instance_variable_get instance_variable_set class singleton_methods]
        .map { |name| Kernel.instance_method(name) }
      DEFAULT = Hash.instance_method(:default)
      # Data came with Ruby 3.2.
      RECORDS = [Struct, *(::Data if defined?(::Data.define))].freeze
      COLLECTIONS = [Array, Hash, Set, *RECORDS].freeze

      class << self
        def names(object) = VARIABLES.bind_call(object).reject { |name| name.start_with?("@torchc_") }

        # Binding a method takes longer than calling it, and each replay comes here.
        def variables(object, names = names(object))
          return names.map { |name| GET.bind_call(object, name) } unless object in Kernel

          names.map { |name| object.instance_variable_get(name) }
        end

        # Of a collection. A String and a Random stand for themselves.
        def items(object)
          case object
          when Array, String, ::Random then object
          when Hash then object.flatten.push(DEFAULT.bind_call(object), object.default_proc)
          when Set, Struct then object.to_a
          else object.to_h.values
          end
        end

        # Whether another object can be `eql?` to it and still act otherwise, as -0.0 does.
        def subtle?(item)
          case item
          when Float then item.zero?
          when Complex, *COLLECTIONS then true
          else false
          end
        end

        # For two objects that are `eql?`.
        def alike?(old, now, depth = 0)
          return true if !subtle?(old) || old.equal?(now)
          return old.inspect == now.inspect if old.is_a?(Numeric)

          pairs = items(old).zip(items(now))
          depth < Encoder::MAX_DEPTH && pairs.all? { |one, other| [one].eql?([other]) && alike?(one, other, depth + 1) }
        end
      end
    end
  end
end
