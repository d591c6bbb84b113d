name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-22.04 }
          - { platform: linux-arm64, runner: ubuntu-22.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2022, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      PROGRAM: target/dist/loopgen${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: cargo build --profile dist --locked
      - name: Try it
        run: |
          test "$("$PROGRAM" --version)" = "loopgen ${GITHUB_REF_NAME#v}"
          "$PROGRAM" preview --demo --stat
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: ${{ env.PROGRAM }}

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: programs
      - name: Pack
        run: |
          mkdir dist
          npm/pack programs dist
          pipx install wheel==0.48.0
          python/pack programs dist
          for folder in programs/*; do
            cp README.md LICENSE docs/loopgen.1 "$folder"
            chmod +x "$folder"/loopgen*
            chmod -x "$folder/loopgen.1"
            tar -czf "dist/loopgen-${GITHUB_REF_NAME#v}-${folder#*/}.tar.gz" -C "$folder" .
          done
          (cd dist && sha256sum loopgen-* > SHA256SUMS)
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes
