name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions: {}

jobs:
  build:
    strategy:
      matrix:
        include:
          # The container, not the runner, decides which glibc the binary needs.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { target: aarch64-apple-darwin, runner: macos-15, container: "" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    permissions:
      contents: read
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - if: runner.os == 'macOS'
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --locked --release
      - name: Check that the tag is the binary's version
        run: test "$(target/release/krawl --version)" = "krawl ${GITHUB_REF_NAME#v}"
      - name: Check that glibc 2.34 is enough
        if: runner.os == 'Linux'
        run: |
          newest=$(objdump -T target/release/krawl | grep -oP 'GLIBC_2\.\K\d+' | sort -n | tail -n 1)
          test "$newest" -le 34
      - run: deploy/package target/release/krawl "$TARGET" dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error
          retention-days: 7

  # Apart from the build, so that no crate's build script runs beside a token that can write.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum krawl-*.tar.gz > SHA256SUMS
      - run: >-
          gh release create "$GITHUB_REF_NAME" krawl-*.tar.gz SHA256SUMS
          --verify-tag --generate-notes --prerelease="$PRERELEASE"
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
