doc: The layers of torch.nn.
namespace: nn
implemented_in: nn
entries:
  - module: Linear(int in_features, int out_features, bool bias=True, *, Options? options=None)
  - module: Conv2d(int in_channels, int out_channels, int[2] kernel_size, int[2] stride=1, int[2] padding=0, int[2] dilation=1, int groups=1, bool bias=True, str padding_mode="zeros", *, Options? options=None)
  - module: ReLU(bool inplace=False)
  - module: MaxPool2d(int[2] kernel_size, int[2]? stride=None, int[2] padding=0, int[2] dilation=1, bool return_indices=False, bool ceil_mode=False)
  - module: Flatten(int start_dim=1, int end_dim=-1)
