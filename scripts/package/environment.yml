name: torchc-packaging
channels:
  - conda-forge
dependencies:
  - patchelf=0.19
  - xz
