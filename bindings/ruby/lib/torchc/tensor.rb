# frozen_string_literal: true

require_relative "tensor/arithmetic"
require_relative "tensor/conversions"
require_relative "tensor/copies"
require_relative "tensor/gradients"
require_relative "tensor/indexing"

module Torch
  # An array of numbers. Its operators are bound on first use; this is what Ruby adds to them.
  class Tensor < Handle
    include Comparable
    include Enumerable

    def self.new(*arguments) = FloatTensor.new(*arguments)

    def shape = Native::TensorInfo.shape(self)

    def size(place = nil, dim: place) = dim ? Torch.size(self, dim) : shape

    def stride(place = nil, dim: place) = dim ? Torch.stride(self, dim) : Native::TensorInfo.strides(self)

    def storage_offset = Native::TensorInfo.storage_offset(self)

    def length = size(0)

    def ndim = dim
    alias ndimension ndim

    def nelement = numel

    def T = numpy_T # rubocop:disable Naming/MethodName

    def device = Native::TensorInfo.device(self)

    def cpu? = device.type == "cpu"

    def cuda? = device.type == "cuda"

    def mps? = device.type == "mps"

    def sparse? = layout == :sparse

    def quantized? = dtype.start_with?("q")

    def each
      return enum_for(:each) { length } unless block_given?

      length.times { |place| yield self[place] }
      self
    end

    def new_tensor(data, **options) = Torch.tensor(data, dtype:, device:, **options)

    def new(*arguments) = TensorType.make(arguments, dtype, device)

    # Python's tensors have these, though the schemas give them only as functions.
    %i[real imag norm stft unique unique_consecutive].each do |name|
      define_method(name) { |*arguments, **keywords| Torch.public_send(name, self, *arguments, **keywords) }
    end

    def inspect = repr

    def to_s = inspect

    # Enumerable and Kernel would otherwise print it item by item.
    def pretty_print(printer) = printer.text(inspect)

    def torchc_scoped? = @torchc_owner.equal?(Native::Owner::NONE)
  end
end
