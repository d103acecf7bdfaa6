// The runs that find.wgsl listed.

// #import spgemm/followers/run.wgsl

struct Listed {
    run_count: u32,
}

@group(0) @binding(8) var<storage, read> runs: array<Run>;
@group(0) @binding(9) var<uniform> listed: Listed;
