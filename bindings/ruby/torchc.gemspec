# frozen_string_literal: true

require_relative "lib/torchc/version"

Gem::Specification.new do |gem|
  gem.name = "torchc"
  gem.version = Torch::VERSION
  gem.summary = "PyTorch for Ruby, with torch.rb's API and nothing to compile"
  gem.authors = ["The torchc project"]
  gem.license = "BSD-3-Clause"
  gem.files = Dir.glob(%w[LICENSE README.md lib/**/*.rb sig/**/*.rbs], base: __dir__)
  gem.required_ruby_version = ">= 3.1"
  gem.add_dependency "ffi", "~> 1.15"
  # It comes with Ruby, but from Ruby 3.5 Bundler must be told.
  gem.add_dependency "fiddle", ">= 1.1"
  gem.metadata["rubygems_mfa_required"] = "true"
end
