# conda env create -f environment.yml && conda activate morphlib && morphlib run
name: morphlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - cxx-compiler # for pycld2
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .
