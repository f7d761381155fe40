# Bunhill is in no public channel. docs/install.md shows how to build it into conda's local one.
channels:
  - local
  - conda-forge
  - nodefaults
dependencies:
  - local::bunhill =0.2.0
