name: libtorch-2.12
channels:
  - conda-forge
dependencies:
  - libtorch=2.12.1=cpu*
  - pytorch-cpu=2.12.1
  - numpy
  - clang=22
  - clangxx=22
  - fmt
  - libhwy=1.4
  - mimalloc=3
  - nlohmann_json
  - yaml-cpp
  - zlib
