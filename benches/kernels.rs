//! Every f32 kernel on the `cpu` backend and on one adapter, through criterion.
//! `BENCH_BACKEND` chooses the adapter as `--backend` would; the default is `vulkan`.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use kernel_assay::{Device, Op, Problem, Registry};

const INPUTS: [(Op, &str); 10] = [
    (Op::Spmv, "stencil:points=27,side=32"),
    (Op::Spmv, "rmat:scale=16,degree=16"),
    (Op::Spmm, "stencil:points=27,side=20@n=32"),
    (Op::Spmm, "rmat:scale=14,degree=16@n=32"),
    (Op::Dsmm, "stencil:points=27,side=20@n=32"),
    (Op::Dsmm, "rmat:scale=14,degree=16@n=32"),
    (Op::Spgemm, "stencil:points=27,side=12+same"),
    (Op::Spgemm, "rmat:scale=11,degree=8+same"),
    (Op::Spgeam, "stencil:points=27,side=20+transposed"),
    (Op::Spgeam, "rmat:scale=14,degree=16+transposed"),
];

fn kernels(criterion: &mut Criterion) {
    let registry = Registry::builtin();
    for backend in ["cpu".to_owned(), std::env::var("BENCH_BACKEND").unwrap_or("vulkan".into())] {
        let Ok(device) = Device::find(&backend).inspect_err(|error| eprintln!("SKIPPED: {error}"))
        else {
            continue;
        };
        for (op, input) in INPUTS {
            let problem = Problem::<f32>::generate(op, input, 0).unwrap();
            let mut group = criterion.benchmark_group(format!("{backend}/{op}"));
            group.sample_size(10).throughput(Throughput::Elements(problem.matrix().nnz() as u64));
            let kernels = registry.f32_kernels().iter();
            for kernel in
                kernels.filter(|kernel| (kernel.op(), kernel.platform()) == (op, device.platform()))
            {
                group.bench_function(BenchmarkId::new(kernel.name(), input), |bencher| {
                    let mut job = kernel.prepare(&device, &problem).unwrap();
                    job.analyse().unwrap();
                    job.reset(&problem.initial_output(1)).unwrap();
                    bencher.iter_custom(|runs| {
                        let elapsed = job.run(runs.try_into().unwrap()).unwrap();
                        Duration::from_secs_f64(elapsed.device_s.unwrap_or(elapsed.wall_s))
                    });
                });
            }
        }
    }
}

criterion_group!(benches, kernels);
criterion_main!(benches);
