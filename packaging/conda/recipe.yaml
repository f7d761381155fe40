# rattler-build build --recipe packaging/conda/recipe.yaml --channel conda-forge
package:
  name: bunhill
  version: 0.2.0

source:
  path: ../..

build:
  number: 0
  skip: win
  script:
    - cargo install --locked --no-track --root "$PREFIX" --path crates/bunhill
    - packaging/install-share.sh "$PREFIX"
    - cp -R "$PREFIX/share/doc/bunhill/third-party" .

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - ${{ compiler('rust') }} >=1.91

tests:
  - script:
      - bunhill demo
      - bunhill-contrast --version

about:
  summary: Bayesian statistics for bioinformatics
  license: MIT OR Apache-2.0
  license_file:
    - LICENSE*
    - crates/bunhill/data/NOTICE.md
    - third-party/
