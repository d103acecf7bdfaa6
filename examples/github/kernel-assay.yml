# Copy this to .github/workflows/, and fill in the two values under `env`. It expects kernels.toml at
# the top of your repository, and uses known-issues.toml if that is beside it.
name: kernel-assay

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # The git URL of kernel-assay, and the full hash of the commit to install.
  ASSAY_GIT: ""
  ASSAY_REVISION: ""

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - name: Check that the revision is pinned
        run: |
          if [[ -z $ASSAY_GIT || ! $ASSAY_REVISION =~ ^[0-9a-f]{40}$ ]]; then
            echo "::error::Set ASSAY_GIT, and ASSAY_REVISION to a full commit hash, in this workflow"
            exit 1
          fi
      - uses: actions/cache@v6
        id: cache
        with:
          path: tool
          key: kernel-assay-${{ runner.os }}-${{ env.ASSAY_REVISION }}
      - name: Install kernel-assay
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$ASSAY_GIT" --rev "$ASSAY_REVISION" --root tool kernel-assay
      - uses: actions/upload-artifact@v7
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
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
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
          ./kernel-assay suite all --kernels kernels.toml "${known[@]}" --require vulkan,gl,sanitizer \
            --shard "$SHARD/$SHARDS" --out "shard-$SHARD"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}

  # A second Vulkan driver, with subgroups of 4 and no loop cap. It comes with the runner's Chrome.
  swiftshader:
    needs: build
    runs-on: ubuntu-latest
    env:
      VK_DRIVER_FILES: /opt/google/chrome/vk_swiftshader_icd.json
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: tool
      - name: Install the Vulkan loader
        run: |
          sudo apt-get update
          sudo apt-get install -y libvulkan1
      - name: Check that the shaders compile in Chrome
        run: |
          chmod +x kernel-assay
          ./kernel-assay check kernels.toml --require browser
      - name: Run on SwiftShader
        run: |
          known=()
          [ ! -f known-issues.toml ] || known=(--known-issues known-issues.toml)
          ./kernel-assay suite all --kernels kernels.toml "${known[@]}" --backend vulkan:swiftshader \
            --require vulkan:swiftshader --out swiftshader
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: swiftshader
          path: swiftshader

  # Times are compared only on one machine, so this job runs both the base and the change.
  compare:
    needs: build
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v7
        with:
          path: change
      - uses: actions/download-artifact@v8
        with:
          name: tool
      - name: Install a software Vulkan driver
        run: |
          sudo apt-get update
          sudo apt-get install -y mesa-vulkan-drivers libvulkan1
      - name: Compare with the base
        if: hashFiles('base/kernels.toml') != ''
        run: |
          chmod +x kernel-assay
          for side in base change; do
            known=()
            [ ! -f "$side/known-issues.toml" ] || known=(--known-issues "$side/known-issues.toml")
            # Exit code 1 means that a case failed, and `compare` decides whether that is new.
            ./kernel-assay suite quick speed --kernels "$side/kernels.toml" "${known[@]}" \
              --backend vulkan --require vulkan --out "runs/$side" || [ $? = 1 ]
          done
          ./kernel-assay compare runs/base runs/change

  # Make this the required check: it fails if any job above did, and on a missing or unfinished shard.
  report:
    needs: [shard, swiftshader, compare]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: tool
      - uses: actions/download-artifact@v8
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
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report
          path: report
      - name: Fail if another job did
        if: contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')
        run: exit 1
