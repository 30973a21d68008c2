# For `--sdm conda`. Python matches the host's, whose packages Snakemake adds to a job's path.
channels: [conda-forge]
dependencies:
  - python=3.11
  - charset-normalizer
  - h5py
  - jinja2=3.1
  - matplotlib-base=3.11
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
