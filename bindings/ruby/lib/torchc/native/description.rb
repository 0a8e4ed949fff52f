# frozen_string_literal: true

module Torch
  module Native
    # The library's description of itself. An entry is parsed only when it is asked for.
    module Description
      TEXT = FFI::Function.new(:pointer, [], Library.function("torchc_api_json")).call
      INDEX = JSON.parse(FFI::Function.new(:string, [], Library.function("torchc_api_index")).call)
      NAMESPACES = INDEX.fetch("functions")

      def self.parse(place) = JSON.parse(TEXT.get_bytes(*place))

      TYPES = INDEX.fetch("types").to_h { |place| parse(place).then { |type| [type.fetch("name"), type] } }.freeze

      def self.names(namespace) = NAMESPACES.fetch(namespace, {}).keys

      def self.overloads(namespace, name) = (NAMESPACES.dig(namespace, name) || []).map { |place| parse(place) }

      # The entry of torchc_<symbol>, which is a primitive or has no overload name.
      def self.entry(symbol)
        namespace, name = symbol.split("_", 2)
        (overloads("", symbol) + overloads(namespace, name)).find { |entry| entry["symbol"] == "torchc_#{symbol}" }
      end
    end
  end
end
