//! Kernels given as plain functions, checked from `cargo test`. These compute on the CPU; yours
//! may call any version of wgpu, CUDA, Metal or anything else.
//!
//! In your crate this file is a test with `harness = false`. Here: `cargo test --example host_function`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use kernel_assay::host::{self, Zeros};
use kernel_assay::{Family, JobError, Op, Product, Registry, Sampler, SparseOutput, SparseProduct};
use rand::{RngExt, SeedableRng};

fn spmv(product: &Product<f32>, y: &mut [f32]) -> Result<(), JobError> {
    let Product { a, x, alpha, beta, .. } = product;
    for (row, y) in y.iter_mut().enumerate() {
        let sum: f32 = a.span(row).map(|at| a.values()[at] * x[a.col_idx()[at] as usize]).sum();
        *y = alpha * sum + if *beta == 0.0 { 0.0 } else { beta * *y };
    }
    Ok(())
}

fn spgemm(operands: &SparseProduct<f32>) -> Result<SparseOutput<f32>, JobError> {
    let (a, b) = (operands.a(), operands.b());
    let mut c = SparseOutput { row_ptr: vec![0], ..Default::default() };
    for row in 0..a.rows() {
        let mut sums = BTreeMap::new();
        for left in a.span(row) {
            for right in b.span(a.col_idx()[left] as usize) {
                *sums.entry(b.col_idx()[right]).or_insert(0.0) +=
                    a.values()[left] * b.values()[right];
            }
        }
        c.col_idx.extend(sums.keys());
        c.values.extend(sums.values());
        c.row_ptr.push(c.col_idx.len() as u32);
    }
    Ok(c)
}

fn exponential(sampler: &Sampler, seed: u64, out: &mut [f32]) -> Result<(), JobError> {
    let Sampler::Scalar(law) = sampler else { unreachable!("the exponential is a scalar law") };
    let Family::Exponential { rate } = law.family() else {
        unreachable!("it is registered for this law")
    };
    let mut rng = rand_pcg::Pcg64::seed_from_u64(seed);
    out.fill_with(|| (-(-rng.random::<f64>()).ln_1p() / rate) as f32);
    Ok(())
}

fn main() -> ExitCode {
    let registry = Registry::default()
        .with_f32(host::product("mine", Op::Spmv, spmv))
        .with_f32(host::spgemm("mine", Zeros::Kept, spgemm))
        .with_f32(host::sampler("mine", Op::Exponential, exponential));
    kernel_assay::test_main(&registry, &["quick", "pitfalls", "--backend", "cpu"])
}
