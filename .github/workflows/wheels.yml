# Builds and tests a wheel per platform, runs the demo from the sdist, and keeps them as artifacts.
name: Wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  wheel:
    name: Wheel for ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # Each runner is of its wheel's own architecture, so that it can run the wheel.
        include:
          - { platform: linux-x86_64, runner: ubuntu-24.04, target: x86_64 }
          - { platform: linux-aarch64, runner: ubuntu-24.04-arm, target: aarch64 }
          - { platform: macos-x86_64, runner: macos-15-intel, target: x86_64 }
          - { platform: macos-arm64, runner: macos-15, target: aarch64 }
          - { platform: windows-x86_64, runner: windows-2025, target: x64 }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11" # The oldest that the abi3 wheel serves.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: auto
          args: --release --locked --out dist
      - name: Install the wheel
        run: python -m pip install dist/*-abi3-*.whl
      - name: Run the demo outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          treekernels demo
          TREEKERNELS_SIMD=portable treekernels demo
      - name: Test the installed wheel
        run: |
          python -m pip install "pip>=25.1"
          python -m pip install "$(echo dist/*-abi3-*.whl)[code]" --group test
          python -m pytest --numprocesses auto --dist worksteal
      - name: Test the core
        # The container that built a Linux wheel owns the usual folder.
        run: cargo test --locked -p treekernels-core --target-dir "$RUNNER_TEMP/target"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.platform }}
          path: dist/*.whl
          if-no-files-found: error

  sdist:
    name: Source distribution
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Build and install from the sdist
        run: python -m pip install dist/*.tar.gz
      - name: Run the demo outside the checkout
        working-directory: ${{ runner.temp }}
        run: treekernels demo
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
          if-no-files-found: error
