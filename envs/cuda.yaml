# For the jobs that ask for a GPU. On Linux, torch from PyPI brings its own CUDA libraries.
channels: [conda-forge]
dependencies:
  - python=3.11
  - cuda-version=13
  - mdtraj=1.11
  - numba=0.68
  - numpy=2.4
  - openmm=8.6
  - pandas
  - pooch
  - pydantic=2
  - scikit-learn
  - scipy=1.17
  - threadpoolctl
  - tqdm
  - pip
  - pip:
      - deeptime==0.5.0
      - torch==2.13.0
