# The compilers and libraries of the wheel, as in the environment.yml at the root.
name: voxcaliper-wheel
channels:
  - conda-forge
dependencies:
  - gcc_linux-64=14
  - gxx_linux-64=14
  - sysroot_linux-64=2.34
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cccl
  - patchelf
  - ccache=4 # Also brings the text of the GPL, which GCC's exception adds to.
  - openssl=3
  - libgl-devel
  # Later builds need a newer C++ library than Debian 12 and Ubuntu 22.04 have.
  - tbb-devel=2021.10
  - libhwy=1.4
  - nlohmann_json=3.12
  - fmt=12
