name: Checks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  nox:
    name: ${{ matrix.sessions }} (${{ matrix.python }})
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", sessions: lint types tests }
          - { python: "3.13", sessions: tests }
          - { python: "3.11", sessions: parity }
          - { python: "3.11", sessions: user_types notebooks docs package }
          - { python: "3.11", sessions: third_party -- -m quick }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install "nox[uv]"
      - run: nox -s ${{ matrix.sessions }}
