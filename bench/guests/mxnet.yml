# MXNet's last release needs an old NumPy, which needs an old Python.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - mxnet==1.9.1
      - numpy<1.24
