# The oldest LibTorch, with the oldest compiler and no mimalloc.
name: libtorch-2.10
channels:
  - conda-forge
dependencies:
  - libtorch=2.10.0=cpu*
  - pytorch-cpu=2.10.0
  - numpy
  # A conda compiler searches its own environment first, so each release needs its own.
  - gxx=13
  - gcc=13
  - fmt
  - libhwy=1.4
  - nlohmann_json
  - yaml-cpp
  - zlib
