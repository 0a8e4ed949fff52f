# frozen_string_literal: true

module Torch
  # A failure in the library. Each of its kinds has a subclass, such as Error::Index, Error::Value,
  # Error::OutOfMemory and Error::Handle (a freed tensor).
  class Error < StandardError
    kinds = Native::Enums::ErrorKind.codes.keys - %i[none runtime]
    KINDS = kinds.to_h { |kind| [kind, const_set(kind.name.split("_").map(&:capitalize).join, Class.new(self))] }.freeze
    FREED = "; a tensor made in Torch.scope is freed unless the block returns it or Torch.keep has it"

    def self.of(kind, message)
      text = message.dup.force_encoding(Encoding::UTF_8).scrub
      KINDS.fetch(kind,
                  Error).new(kind == :handle && text.include?("tensor handle has been released") ? text + FREED : text)
    end
  end
end
