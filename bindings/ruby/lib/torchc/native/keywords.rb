# frozen_string_literal: true

module Torch
  module Native
    # The source with which a compiled method takes its keywords. Ruby passes those that are
    # parameters without a Hash; the others arrive in `k`.
    class Keywords
      # A literal, which Ruby fills in without running code.
      UNSET = :torchc_unset
      # Ruby's own words that schemas use, and the variables of the compiled source.
      TAKEN = %i[alias begin block class def do done else end holder if in item module next not self then until].freeze

      def initialize(overloads)
        @names = overloads.flat_map { |overload| overload.arguments.map(&:keyword) }.uniq
        # They may be a Hash without braces, whose order must hold.
        as_data = overloads.any? { |overload| overload.positional.any? { _1.type_name == "Value" } }
        @parameters = as_data ? [] : @names.grep(/\A[a-z][a-z_]\w*\z/) - TAKEN
        @others = @names - @parameters
      end

      def parameters = [*@parameters.map { |name| "#{name}: #{UNSET.inspect}" }, "**k"].join(", ")

      # Sets each one's variable, and is true if all that were given are known.
      def read
        lines = @others.map { |name| "#{variable(name)} = k.fetch(#{name.inspect}, #{UNSET.inspect}); " }
        "(#{lines.join}k.empty? || (k.keys - #{@others.inspect}).empty?)"
      end

      def variable(name) = @parameters.include?(name) ? name.name : "k#{@others.index(name)}"

      def unset(name) = "#{UNSET.inspect} == #{variable(name)}"

      # Tests that none was given but these.
      def only(allowed) = (@names - allowed).map { |name| unset(name) }

      # All that were given, as a Hash.
      def given = "{ #{@parameters.map { |name| "#{name}: #{name}, " }.join}**k }.reject { #{UNSET.inspect} == _2 }"
    end
  end
end
