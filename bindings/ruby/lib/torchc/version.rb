# frozen_string_literal: true

module Torch
  VERSION = "0.1.0"
end
