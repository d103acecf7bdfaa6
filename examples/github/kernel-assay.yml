# Copy this to .github/workflows/, and set the repository variable KERNEL_ASSAY_GIT to the git URL
# of kernel-assay. It expects kernels.toml at the top of your repository.
name: kernel-assay

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - name: Find the revision to install
        id: source
        env:
          URL: ${{ vars.KERNEL_ASSAY_GIT }}
        run: echo "revision=$(git ls-remote "$URL" HEAD | cut -f1)" >> "$GITHUB_OUTPUT"
      - uses: actions/cache@v4
        id: cache
        with:
          path: tool
          key: kernel-assay-${{ runner.os }}-${{ steps.source.outputs.revision }}
      - name: Install kernel-assay
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          URL: ${{ vars.KERNEL_ASSAY_GIT }}
          REVISION: ${{ steps.source.outputs.revision }}
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$URL" --rev "$REVISION" --root tool kernel-assay
      - uses: actions/upload-artifact@v4
        with:
          name: tool
          path: tool/bin/kernel-assay

  shard:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: tool
      - name: Install software Vulkan and GL drivers
        run: |
          sudo apt-get update
          sudo apt-get install -y mesa-vulkan-drivers libvulkan1 libegl1 libgl1-mesa-dri
      - name: Run this shard
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: |
          chmod +x kernel-assay
          known=()
          [ ! -f known-issues.toml ] || known=(--known-issues known-issues.toml)
          ./kernel-assay suite all --kernels kernels.toml "${known[@]}" --require vulkan,gl \
            --shard "$SHARD/$SHARDS" --out "shard-$SHARD"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}

  # Make this the required check: it fails on any failure, and on a shard that is missing or unfinished.
  report:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: tool
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Merge the shards
        run: |
          chmod +x kernel-assay
          find shards -name results.json -exec ./kernel-assay report --out report {} +
          test -f report/results.json
      - name: Show the summary
        if: always()
        run: cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report
