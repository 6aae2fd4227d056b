channels: [conda-forge, nodefaults]
dependencies:
  - mmcv>=2.2
  - pytorch=*=cpu*
  - pip
  # mmcv imports it, but its package does not ask for it.
  - pip:
      - opencv-python-headless
      # To export its layers.
      - onnx
