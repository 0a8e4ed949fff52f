# frozen_string_literal: true

# The functions that are not the library's as they stand.
module Torch
  class << self
    Native::Enums::ScalarType.then do |dtypes|
      dtypes.codes.each { |name, code| define_method(name) { dtypes.names[code] } }
    end

    # Copies a number, nested Arrays, a Range, a Numo array or a tensor.
    def tensor(data, **options)
      data = from_numo(data) if !tensor?(data) && data.respond_to?(:to_binary)
      return Native::Arrays.to_tensor(data.is_a?(Enumerable) ? data.to_a : data, **options) unless tensor?(data)

      data.detach.to(**options.except(:requires_grad), copy: true).requires_grad!(options[:requires_grad] || false)
    end

    def tensor?(object) = object.is_a?(Tensor)

    # Copies the bytes of a String.
    def frombuffer(bytes, dtype:)
      Native::Arrays.from_binary(bytes, dtype, [bytes.bytesize / empty(0, dtype:).element_size])
    end

    def from_numo(array) = NumoArrays.to_tensor(array)

    def device(...) = Device.new(...)

    # Frees the tensors that the block makes as soon as it ends, except those in its result and
    # those that a module holds.
    def scope(&) = Native::Scope.run(Native::Context.current, &)

    # Takes the tensors in `object` out of every scope.
    def keep(object)
      Native::Context.current.guard { |context| Native::Scope.detach(context, [object]) }
      object
    end

    # Loading never runs code from the file, so `weights_only` changes nothing.
    def load(source, map_location: nil, device: map_location, mmap: false, weights_only: true) # rubocop:disable Lint/UnusedMethodArgument
      return stream?(source, :read) ? load_bytes(source.read.b, device) : super(source, device) unless mmap
      raise ArgumentError, "a mapped file is on the CPU, not on #{device}" if device && Device.new(device).type != "cpu"

      load_mapped(source)
    end

    def save(data, target, format: nil)
      stream?(target, :write) ? target.write(save_bytes(data, *format)) : super(data, target, format)
      nil
    end

    def show_config = libtorch_config

    def set_printoptions(...) = Print.set_options(...)

    def num_threads = thread_count

    def num_threads=(count)
      self.thread_count = count
    end

    def live_bytes = Native::C.live_bytes

    def live_handles = Native::C.live_handles

    private

    # A Pathname reads and writes too, but the library does better with its path.
    def stream?(object, action) = object.respond_to?(action) && object.respond_to?(:close)
  end
end
