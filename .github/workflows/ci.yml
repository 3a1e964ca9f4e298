# This needs nothing outside the repository. `.ci/run` adds the tests beside other programs.
name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
    - uses: actions/checkout@v6
    - name: Install the oldest Rust that Cargo.toml allows
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
        rustup default "$version"
    - run: cargo fmt --check
    - run: cargo clippy --locked --all-targets --test outside --features fuzzing -- -D warnings
    - run: cargo test --locked
