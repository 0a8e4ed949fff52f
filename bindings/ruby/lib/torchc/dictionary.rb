# frozen_string_literal: true

module Torch
  # A Hash from the library. Python's data has String keys, and Ruby programs often ask with Symbols.
  class Dictionary < Hash
    alias stored? key?
    private :stored?

    def default(key = nil) = key.is_a?(Symbol) && stored?(key.name) ? self[key.name] : super

    def fetch(key, ...) = super(stored(key), ...)

    def key?(key) = stored?(stored(key))
    alias include? key?

    # Hash's own would leave out what the dict was in Python.
    def merge(...) = dup.merge!(...)

    def deconstruct_keys(_wanted) = transform_keys { |key| key.is_a?(String) ? key.to_sym : key }

    # YAML would show what the dict was in Python.
    def encode_with(coder) = coder.represent_map(nil, self)

    private

    def stored(key) = key.is_a?(Symbol) && !stored?(key) && stored?(key.name) ? key.name : key
  end
end
