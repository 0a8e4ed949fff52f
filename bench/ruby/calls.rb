# frozen_string_literal: true

require "rbconfig"

# What the gem adds to a call.
module Bench
  { "" => Case, "-scoped" => ScopedCase }.each do |suffix, type|
    add("add-4#{suffix}") { Array.new(2) { Torch.randn(4) }.then { |a, b| type.of_tensor { a + b } } }
    add("call-keywords#{suffix}") { Torch.randn(4, 4).then { |x| type.of_tensor { x.sum(dim: 1, keepdim: true) } } }
    add("index-row#{suffix}") { Torch.randn(4, 4).then { |x| type.of_tensor { x[1] } } }
    add("index-slice#{suffix}") { Torch.randn(4, 4).then { |x| type.of_tensor { x[1, 1...3] } } }
  end

  add("call-factory") { Case.of_tensor { Torch.ones(4, dtype: :float64) } }
  add("call-list") { Torch.randn(4, 4).then { |x| Case.of_tensor { Torch.cat([x, x], dim: 1) } } }

  add("elementwise-64mb") do
    a, b = Array.new(2) { Torch.randn(1 << 24) }
    Case.of_tensor { Torch.relu((a * b) + b) }
  end

  add("item") { Torch.randn(1).then { |x| Case.new([x.item]) { x.item } } }
  add("to-list-1e6") { Torch.randn(1_000_000).then { |x| Case.new(x.to_a.last(2)) { x.to_a } } }
  add("from-list-1e6") { Torch.randn(1_000_000).to_a.then { |list| Case.of_tensor { Torch.tensor(list) } } }
  add("print-30x30") { Torch.randn(30, 30).then { |x| Case.new([x.inspect.size]) { x.inspect } } }

  add("start-up") do
    command = [RbConfig.ruby, "-I", File.expand_path("../../bindings/ruby/lib", __dir__), "-rtorchc", "-e",
               "Torch.ones(1)"]
    Case.new([]) { system(*command, exception: true) }
  end
end
