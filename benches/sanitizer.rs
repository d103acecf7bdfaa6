//! The sanitizer's speed on one core, with every check on, in entries of a matrix a second.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use kernel_assay::{Device, Op, Problem, Registry};

/// It has a plain SpMV with a thread per row.
const MANIFEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/wgsl/kernels.toml");

fn thread_per_row(criterion: &mut Criterion) {
    let registry = Registry::default().with_manifest(MANIFEST, None).unwrap();
    let device = Device::find("sanitizer").unwrap();
    let mut group = criterion.benchmark_group("sanitizer/spmv");
    for input in
        ["stencil:points=27,side=32", "uniform:rows=2^17,per_row=3", "rmat:scale=16,degree=16"]
    {
        let problem = Problem::<f32>::generate(Op::Spmv, input, 0).unwrap();
        let entries = problem.matrix().unwrap().nnz() as u64;
        group.sample_size(10).throughput(Throughput::Elements(entries));
        group.bench_function(input, |bencher| {
            let mut job = registry.f32_kernels()[0].prepare(&device, &problem).unwrap();
            bencher.iter(|| job.run(1).unwrap());
        });
    }
}

criterion_group!(benches, thread_per_row);
criterion_main!(benches);
