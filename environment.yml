name: voxcaliper
channels:
  - conda-forge
dependencies:
  # Build
  - cmake=4
  - ninja=1.13
  - ccache=4
  - gcc_linux-64=14
  - gxx_linux-64=14
  # CUDA 13.0 is the newest that runs on NVIDIA's 580 drivers.
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cccl
  # Libraries
  - qt6-main=6.12
  - vtk=9.7
  - libitk-devel=5.4
  - dcmtk=3.7
  - libtiff=4.7
  - libexif=0.6
  - pugixml=1.15
  - openssl=3
  - libgl-devel
  - tbb-devel=2023
  - libhwy=1.4
  - cli11=2.7
  - nlohmann_json=3.12
  - fmt=12
  - zlib=1.3
  - isa-l=2
  - simdjson=4
  - bzip2=1.0
  - yaml=0.2
  - libcurl=8
  - libzip=1
  - blosc=1.21
  - zstd=1.5
  - hdf5=1.14
  - libwebp-base=1
  - openslide=4
  # Its CUDA builds do not go with CUDA 13.0.
  - onnxruntime-cpp=1.24.2=*cpu
  # The Python package. Its wheel is built in app/python/environment.yml.
  - nanobind=2.12
  - auditwheel=6
  - pytest=9
  # Lint. clang-tidy needs clang's own headers, and cuRAND's to parse CUDA.
  - clang-tools=22
  - clang-22
  - libcurand-dev
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11
  # Independent answers for tests
  - python=3.12
  - numpy=2
  - scipy=1.18
  - scikit-image=0.26
  - nibabel=5.4
  - pydicom=3.0
  - tifffile=2026
  - pillow=12
  - trimesh=4
  - pycocotools=2
  - pyyaml=6
