channels: [conda-forge, nodefaults]
dependencies:
  - mmcv>=2.2
  - pytorch=*=cpu*
