//! Host side of shaders/scan/: the multi-level exclusive prefix sum. No workgroup waits on another.

use super::Profile;
use super::engine::{Planned, Planner, Shader, shader_constant};
use super::error::Result;

pub(super) const BLOCK: usize = shader_constant("scan/block.wgsl", "BLOCK");
const THREADS: usize = shader_constant("scan/block.wgsl", "THREADS");

/// Has a shader's own scans, whose sums must fit a `u32`, use subgroups where the device allows.
pub(super) fn by_subgroups(shader: Shader, profile: &Profile) -> Shader {
    match profile.ordered_subgroups {
        Some(size) => shader
            .importing("scan/subgroups.wgsl", "scan/workgroup.wgsl")
            .with_u32("SUBGROUP", size as usize),
        None => shader,
    }
}

/// Replaces the first `len` items of a buffer by the sums before each, starting from `origin`, and
/// puts their total after them. Sums stop at `u32::MAX`.
pub(crate) fn plan(
    planner: &mut Planner,
    items: &str,
    len: usize,
    origin: u32,
) -> Result<Vec<Planned>> {
    plan_level(planner, None, items, len, origin, 1)
}

/// As `plan`, from 0, for items that `counting` writes. It takes a `BLOCK` to a workgroup, and leaves
/// their total in `block_sums`, which spares a pass.
pub(super) fn plan_of_counts(
    planner: &mut Planner,
    counting: &Shader,
    items: &str,
    len: usize,
) -> Result<Vec<Planned>> {
    plan_level(planner, Some(counting), items, len, 0, 1)
}

fn plan_level(
    planner: &mut Planner,
    counting: Option<&Shader>,
    items: &str,
    len: usize,
    origin: u32,
    level: usize,
) -> Result<Vec<Planned>> {
    let (blocks, sums) = (len / BLOCK + 1, format!("block_sums_{level}"));
    planner.scratch::<u32>(&sums, blocks + 1)?;
    let pass = |planner: &mut Planner, shader: &Shader| {
        planner.alias("items", items);
        planner.alias("block_sums", &sums);
        planner.count("length", len);
        planner.number("scan_origin", origin.into());
        planner.workgroups(shader, blocks)
    };
    let mut passes = Vec::new();
    if blocks > 1 || counting.is_some() {
        passes.push(pass(planner, counting.unwrap_or(&Shader::new("scan/reduce.wgsl")))?);
    }
    if blocks > THREADS {
        passes.extend(plan_level(planner, None, &sums, blocks, 0, level + 1)?);
    }
    passes.push(pass(planner, &Shader::new("scan/spread.wgsl"))?);
    Ok(passes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Bindings, on_an_adapter};

    #[test]
    fn sums_are_right_at_every_level_and_stop_at_the_largest_u32() {
        on_an_adapter(|gpu| {
            let lens = [0, 1, 2, BLOCK - 1, BLOCK, BLOCK + 1, BLOCK * THREADS - 1, BLOCK * THREADS];
            for (len, largest) in lens.map(|len| (len, 7)).into_iter().chain([(3 * BLOCK, 1 << 22)])
            {
                let items: Vec<u32> =
                    (0..=len as u32).map(|at| at.wrapping_mul(2_654_435_761) % largest).collect();
                let mut bindings = Bindings::new(gpu);
                bindings.output::<u32>("counts", len + 1).unwrap();
                bindings.write("counts", &items).unwrap();
                let passes = plan(&mut bindings.planner, "counts", len, 1).unwrap();
                gpu.execute(&bindings.bind(&passes).unwrap(), 1).unwrap();
                let running = |sum: &mut u32, item: &u32| {
                    Some(std::mem::replace(sum, sum.saturating_add(*item)))
                };
                let expected: Vec<u32> = items.iter().scan(1, running).collect();
                assert_eq!(expected[len] == u32::MAX, largest > 7);
                assert!(bindings.read::<u32>("counts").unwrap() == expected, "{len} items");
                assert_eq!(bindings.stray_write(), Ok(None));
            }
        });
    }
}
