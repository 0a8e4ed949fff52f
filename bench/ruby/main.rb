# frozen_string_literal: true

# Serves the cases of this folder with the gem, by the protocol that bench/run.py describes.

ENV["TORCHC_LIBRARY"] = ARGV.shift.delete_prefix("--library=")
require "torchc"
%w[case calls features].each { |name| require_relative name }

if ARGV.empty?
  Bench::CASES.each { |name, (kind, _)| puts "#{name} #{kind}" }
  exit
end

$stdout.sync = true
Torch.manual_seed(0)
prepared = Bench::CASES.fetch(ARGV[0]).last.call
puts prepared.check.join(" ")
$stdin.each_line do |count|
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  prepared.run(Integer(count))
  puts Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
end
