name: torchc-packaging
channels:
  - conda-forge
dependencies:
  - patchelf>=0.18
  - xz
