# Tests on each system, builds every package, and installs each where it belongs. It publishes nothing:
# the result is the `release` artifact. See docs/releasing.md.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  # So that Windows needs no NASM.
  AWS_LC_SYS_PREBUILT_NASM: "1"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      # Windows would otherwise change the line endings of samples and embedded files.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo test --locked --no-fail-fast

  wheel:
    needs: test
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    env:
      # So that the binary needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -Ctarget-feature=+crt-static
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: pip install --requirement scripts/package-requirements.txt
      - name: Name the server in the wheel's description, where the MCP registry looks for it
        run: |
          printf '\n<!-- mcp-name: io.github.%s -->\n' "$GITHUB_REPOSITORY" >>README.md
      - run: python scripts/package_wheel.py --release --out dist
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  assemble:
    needs: wheel
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/download-artifact@v7
        with:
          pattern: wheel-*
          merge-multiple: true
          path: dist
      - run: pip install --requirement scripts/package-requirements.txt
      - run: npm ci --prefix packaging
      - run: python scripts/package_assemble.py dist "$GITHUB_REPOSITORY"
      - run: check-jsonschema --schemafile "$(jq -r '."$schema"' dist/server.json)" dist/server.json
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version dist/server.json)"
      - uses: actions/upload-artifact@v6
        with:
          name: release
          path: dist

  install:
    needs: assemble
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/download-artifact@v7
        with:
          name: release
          path: dist
      - run: pip install --requirement scripts/package-requirements.txt
      - run: npm ci --prefix packaging
      - run: python scripts/package_check.py dist
      - name: Build and run the container
        if: runner.os == 'Linux'
        run: |
          mkdir image
          tar --extract --file dist/*-linux-"${RUNNER_ARCH,,}".tar.gz --directory image --strip-components 1
          docker build --file image/Containerfile --tag resourcery image
          docker run --rm --volume "$PWD/examples/shop:/data:ro" resourcery read project:///README.md
