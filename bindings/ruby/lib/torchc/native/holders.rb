# frozen_string_literal: true

module Torch
  module Native
    # Finds the Ruby objects through which some others can be reached. It does not look inside a Handle.
    class Holders
      def initialize(targets)
        @holding = Set.new.compare_by_identity.merge(targets)
        @explored = Set.new.compare_by_identity.merge(targets)
      end

      # Whether it is one of the targets, or leads to one.
      def include?(object)
        explore(object)
        @holding.include?(object)
      end

      private

      def explore(root)
        parents = Hash.new { |all, part| all[part] = [] }.compare_by_identity
        pending = [root]
        until pending.empty?
          next unless @explored.add?(object = pending.pop)

          parts(object).each { |part| parents[part] << object if followed?(part) && pending.push(part) }
        end
        pending = parents.keys.select { |part| @holding.include?(part) }
        pending.concat(parents[pending.pop].select { |parent| @holding.add?(parent) }) until pending.empty?
      end

      def followed?(part) = !(part in nil | true | false | Numeric | Symbol | String)

      def parts(object)
        case object
        when Handle, ::Module then []
        when Proc then Closure.new(object).objects
        when Method then [object.receiver]
        when *Contents::COLLECTIONS then Contents.items(object) + Contents.variables(object)
        else Contents.variables(object)
        end
      end
    end
  end
end
