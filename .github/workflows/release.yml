# Untried: this workflow is linted but has never run, and nothing has been built on macOS or Windows.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
        - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
        - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
        - {runner: macos-15, target: aarch64-apple-darwin}
        - {runner: macos-15, target: x86_64-apple-darwin}
        - {runner: windows-2025, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    steps:
    - uses: actions/checkout@v6
    - uses: PyO3/maturin-action@v1
      with:
        target: ${{ matrix.target }}
        manylinux: 2_28
        args: --release --out dist
    - name: Pack the wheel's binary on its own
      shell: bash
      env:
        TARGET: ${{ matrix.target }}
      run: |
        mkdir packed unpacked archives
        python -m zipfile --extract dist/*.whl unpacked
        cp unpacked/*.data/scripts/render* LICENSE README.md packed/
        chmod +x packed/render*
        tar --create --gzip --file "archives/render-$TARGET.tar.gz" --directory packed .
    - uses: actions/upload-artifact@v7
      with:
        name: ${{ matrix.target }}
        path: |
          dist/*.whl
          archives/*

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
    - uses: actions/download-artifact@v8
      with:
        merge-multiple: true
    - env:
        GH_TOKEN: ${{ github.token }}
      run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft dist/* archives/*
