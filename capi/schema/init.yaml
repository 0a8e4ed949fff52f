doc: torch.nn.init. Each fills its tensor in place, without recording a gradient.
namespace: init
implemented_in: init
includes: [nn/init.h]
entries:
  - func: calculate_gain(str nonlinearity, float? param=None) -> float
  - func: uniform_(Tensor(a!) tensor, float a=0.0, float b=1.0, Generator? generator=None) -> Tensor(a!)
  - func: normal_(Tensor(a!) tensor, float mean=0.0, float std=1.0, Generator? generator=None) -> Tensor(a!)
  - func: trunc_normal_(Tensor(a!) tensor, float mean=0.0, float std=1.0, float a=-2.0, float b=2.0, Generator? generator=None) -> Tensor(a!)
  - func: constant_(Tensor(a!) tensor, Scalar val) -> Tensor(a!)
  - func: ones_(Tensor(a!) tensor) -> Tensor(a!)
  - func: zeros_(Tensor(a!) tensor) -> Tensor(a!)
  - func: eye_(Tensor(a!) tensor) -> Tensor(a!)
  - func: dirac_(Tensor(a!) tensor, int groups=1) -> Tensor(a!)
  - func: xavier_uniform_(Tensor(a!) tensor, float gain=1.0, Generator? generator=None) -> Tensor(a!)
  - func: xavier_normal_(Tensor(a!) tensor, float gain=1.0, Generator? generator=None) -> Tensor(a!)
  - func: kaiming_uniform_(Tensor(a!) tensor, float a=0.0, str mode="fan_in", str nonlinearity="leaky_relu", Generator? generator=None) -> Tensor(a!)
  - func: kaiming_normal_(Tensor(a!) tensor, float a=0.0, str mode="fan_in", str nonlinearity="leaky_relu", Generator? generator=None) -> Tensor(a!)
  - func: orthogonal_(Tensor(a!) tensor, float gain=1.0, Generator? generator=None) -> Tensor(a!)
  - func: sparse_(Tensor(a!) tensor, float sparsity, float std=0.01, Generator? generator=None) -> Tensor(a!)
