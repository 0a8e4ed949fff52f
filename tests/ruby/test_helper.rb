# frozen_string_literal: true

require "torchc"
require "minitest/autorun"
require "open3"
require "rbconfig"
require "tmpdir"

class TorchTest < Minitest::Test
  ROOT = File.expand_path("../..", __dir__)
  RUBY = [RbConfig.ruby, "-w", "-I", File.join(ROOT, "bindings/ruby/lib")].freeze
  NN = Torch::NN
  F = Torch::NN::F
  Data = Torch::Utils::Data

  def setup = Torch.manual_seed(0)

  def tensor(...) = Torch.tensor(...)

  def assert_values(expected, actual, dtype: nil, delta: 1e-4)
    assert_equal dtype, actual.dtype if dtype
    assert_equal tensor(expected).shape, actual.shape
    [expected].flatten.zip(actual.to_a.flatten) do |want, got|
      want.is_a?(Float) ? assert_in_delta(want, got, delta) : assert_equal(want, got)
    end
  end

  def assert_close(expected, actual) = assert_values(expected.tolist, actual)

  def assert_error(type, text, &) = assert_raises(type, &).tap { |error| assert_match text, error.message }

  def ruby(source, environment = {}) = Open3.capture2e(environment, *RUBY, "-e", source)

  def run_script(source)
    output, status = ruby("require 'torchc'\n#{source}")
    assert_predicate status, :success?, output
    output
  end

  def python(*arguments)
    output, errors, status = Open3.capture3(ENV.fetch("TORCHC_PYTHON"), *arguments)
    assert_predicate status, :success?, errors
    output
  end

  # On a thread of its own, whose stack the collector then no longer scans.
  def apart(&) = Thread.new(&).join

  def collect = 4.times { Torch::Native::Memory.reclaim }

  # The first run may bind methods and fill caches.
  def assert_no_leak(times = 50, &)
    apart(&)
    collect
    before = Torch.live_handles
    apart { times.times(&) }
    collect
    assert_operator Torch.live_handles - before, :<, times / 5
  end
end
