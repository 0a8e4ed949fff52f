doc: The handles and enums that every part of the ABI uses.
entries:
  - handle: Context
    c_name: context
    cpp: Context
    doc: What LibTorch keeps for each thread. It serves one call at a time, on any thread.

  - handle: Tensor
    c_name: tensor
    cpp: at::Tensor
    doc: Many threads may read a tensor at once; one that writes it must be alone.

  - handle: Value
    c_name: value
    cpp: Value
    doc: Nested data, as Python has it. It never changes, so threads may share it.

  - handle: Options
    c_name: options
    cpp: Options
    doc: How a factory makes its tensor. It never changes, so threads may share it.

  - handle: Generator
    c_name: generator
    cpp: at::Generator
    doc: A random number generator. Threads may share it; it has a lock.

  - handle: Storage
    c_name: storage
    cpp: at::Storage
    doc: The memory behind a tensor. Its rule for threads is a tensor's.

  - handle: Stream
    c_name: stream
    cpp: at::Stream
    doc: A queue of work on a device. Threads may share it.

  - handle: Callback
    c_name: callback
    cpp: std::shared_ptr<Callback>
    doc: A host function. Threads may share it if the host's function allows that.

  - enum: ScalarType
    c_name: dtype
    cpp: at::ScalarType
    doc: The type of a tensor's elements.
    values:
      bool: [1, Bool]
      uint8: [2, Byte]
      int8: [3, Char]
      int16: [4, Short]
      int32: [5, Int]
      int64: [6, Long]
      uint16: [7, UInt16]
      uint32: [8, UInt32]
      uint64: [9, UInt64]
      float16: [10, Half]
      bfloat16: [11, BFloat16]
      float32: [12, Float]
      float64: [13, Double]
      complex32: [14, ComplexHalf]
      complex64: [15, ComplexFloat]
      complex128: [16, ComplexDouble]
      float8_e5m2: [17, Float8_e5m2]
      float8_e4m3fn: [18, Float8_e4m3fn]
      float8_e5m2fnuz: [19, Float8_e5m2fnuz]
      float8_e4m3fnuz: [20, Float8_e4m3fnuz]
      float8_e8m0fnu: [21, Float8_e8m0fnu]
      float4_e2m1fn_x2: [22, Float4_e2m1fn_x2]
      qint8: [23, QInt8]
      quint8: [24, QUInt8]
      qint32: [25, QInt32]
      quint4x2: [26, QUInt4x2]
      quint2x4: [27, QUInt2x4]
      bits1x8: [28, Bits1x8]
      bits2x4: [29, Bits2x4]
      bits4x2: [30, Bits4x2]
      bits8: [31, Bits8]
      bits16: [32, Bits16]
      uint1: [33, UInt1]
      uint2: [34, UInt2]
      uint3: [35, UInt3]
      uint4: [36, UInt4]
      uint5: [37, UInt5]
      uint6: [38, UInt6]
      uint7: [39, UInt7]
      int1: [40, Int1]
      int2: [41, Int2]
      int3: [42, Int3]
      int4: [43, Int4]
      int5: [44, Int5]
      int6: [45, Int6]
      int7: [46, Int7]
      bcomplex32: [47, BComplex32, "2.14"]

  - enum: Layout
    c_name: layout
    cpp: at::Layout
    doc: How a tensor stores its elements.
    values:
      strided: [1, Strided]
      sparse_coo: [2, Sparse]
      sparse_csr: [3, SparseCsr]
      sparse_csc: [4, SparseCsc]
      sparse_bsr: [5, SparseBsr]
      sparse_bsc: [6, SparseBsc]
      mkldnn: [7, Mkldnn]
      jagged: [8, Jagged]

  - enum: MemoryFormat
    c_name: memory_format
    cpp: at::MemoryFormat
    doc: The order of a strided tensor's dimensions in memory.
    values:
      contiguous: [1, Contiguous]
      preserve: [2, Preserve]
      channels_last: [3, ChannelsLast]
      channels_last_3d: [4, ChannelsLast3d]

  - enum: QScheme
    c_name: quantization
    cpp: at::QScheme
    doc: How a quantized tensor maps integers to reals.
    values:
      per_tensor_affine: [1, PER_TENSOR_AFFINE]
      per_channel_affine: [2, PER_CHANNEL_AFFINE]
      per_tensor_symmetric: [3, PER_TENSOR_SYMMETRIC]
      per_channel_symmetric: [4, PER_CHANNEL_SYMMETRIC]
      per_channel_affine_float_qparams: [5, PER_CHANNEL_AFFINE_FLOAT_QPARAMS]

  - enum: ErrorKind
    c_name: error_kind
    cpp: ErrorKind
    include: runtime/error.h
    doc: Why a call failed. Each kind but handle and unavailable is like Python's exception.
    values:
      none: [0, None]
      runtime: [1, Runtime]
      value: [2, Value]
      index: [3, Index]
      key: [4, Key]
      type: [5, Type]
      handle: [6, Handle]
      out_of_memory: [7, OutOfMemory]
      unavailable: [8, Unavailable]
      not_implemented: [9, NotImplemented]
      io: [10, Io]
      linalg: [11, Linalg]
      distributed: [12, Distributed]

  - enum: ScalarKind
    c_name: scalar_kind
    cpp: ScalarKind
    include: scalars.h
    doc: Which number a scalar holds.
    values:
      bool: [1, Bool]
      int: [2, Int]
      uint: [3, UInt]
      float: [4, Float]
      complex: [5, Complex]

  - enum: IndexKind
    c_name: index_kind
    cpp: IndexKind
    include: index_kind.h
    doc: What an index item is.
    values:
      integer: [1, Integer]
      slice: [2, Slice]
      ellipsis: [3, Ellipsis]
      new_axis: [4, NewAxis]
      bool: [5, Bool]
      tensor: [6, Tensor]

  - enum: ValueKind
    c_name: value_kind
    cpp: Value::Kind
    include: runtime/value.h
    doc: What a value holds. An object is a module, a generator or the like.
    values:
      none: [1, None]
      bool: [2, Bool]
      int: [3, Int]
      uint: [4, UInt]
      float: [5, Float]
      complex: [6, Complex]
      string: [7, String]
      bytes: [8, Bytes]
      tensor: [9, Tensor]
      dtype: [10, Dtype]
      layout: [11, Layout]
      memory_format: [12, MemoryFormat]
      device: [13, Device]
      list: [14, List]
      tuple: [15, Tuple]
      dict: [16, Dict]
      object: [17, Object]
