# frozen_string_literal: true

# The profiler.
module Torch
  # Records what every thread runs during the block, and writes it to `path` as a Chrome trace, also
  # if the block raises. Returns the block's result.
  def self.profile(path, **options)
    profiler = nil
    Native::Context.current.guard { profiler = Profiler.new(**options).start }
    yield
  ensure
    profiler&.stop&.export_chrome_trace(path)
  end

  # Names what the block runs, in any profile that is being taken.
  def self.record_function(name)
    range = Profiler.begin_range(name)
    yield
  ensure
    Profiler.end_range(range) if range
  end
end
