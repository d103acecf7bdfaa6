//! Every f32 kernel on the `cpu` backend and on one adapter, through criterion.
//! `BENCH_BACKEND` chooses the adapter as `--backend` would; the default is `vulkan`.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use kernel_assay::{Device, Job, Kernel, Op, Problem, Registry, Sampler, Window};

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

const LAWS: [&str; 14] = [
    "bernoulli:p=0.3",
    "beta:alpha=2,beta=5",
    "gamma:shape=2.5",
    "exponential:rate=1",
    "poisson:lambda=100",
    "binomial:trials=100,p=0.3",
    "laplace",
    "chi_squared:df=4",
    "student_t:df=7",
    "f:df1=5,df2=12",
    "normal",
    "uniform",
    "categorical:categories=1000,exponent=1",
    "multinomial:weights=1_2_3,trials=10",
];

fn devices() -> impl Iterator<Item = (String, Device)> {
    let backends = ["cpu".to_owned(), std::env::var("BENCH_BACKEND").unwrap_or("vulkan".into())];
    backends.into_iter().filter_map(|backend| {
        let device = Device::find(&backend).inspect_err(|error| eprintln!("SKIPPED: {error}"));
        Some((backend, device.ok()?))
    })
}

fn kernels_of<'a>(
    registry: &'a Registry,
    op: Op,
    device: &Device,
) -> impl Iterator<Item = &'a dyn Kernel<f32>> {
    let kernels = registry.f32_kernels().iter().map(AsRef::as_ref);
    kernels.filter(move |kernel| (kernel.op(), kernel.platform()) == (op, device.platform()))
}

fn time(job: &mut dyn Job<f32>, runs: u64) -> Duration {
    let elapsed = job.run(runs.try_into().unwrap()).unwrap();
    Duration::from_secs_f64(elapsed.device_s.unwrap_or(elapsed.wall_s))
}

fn kernels(criterion: &mut Criterion) {
    let registry = Registry::builtin();
    for (backend, device) in devices() {
        for (op, input) in INPUTS {
            let problem = Problem::<f32>::generate(op, input, 0).unwrap();
            let mut group = criterion.benchmark_group(format!("{backend}/{op}"));
            group
                .sample_size(10)
                .throughput(Throughput::Elements(problem.matrix().unwrap().nnz() as u64));
            for kernel in kernels_of(&registry, op, &device) {
                group.bench_function(BenchmarkId::new(kernel.name(), input), |bencher| {
                    let mut job = kernel.prepare(&device, &problem).unwrap();
                    job.analyse().unwrap();
                    job.reset(&problem.initial_output(1)).unwrap();
                    bencher.iter_custom(|runs| time(job.as_mut(), runs));
                });
            }
        }
    }
}

fn samplers(criterion: &mut Criterion) {
    const DRAWS: usize = 1 << 20;
    let registry = Registry::builtin();
    for (backend, device) in devices() {
        let mut group = criterion.benchmark_group(format!("{backend}/sample"));
        group.sample_size(10).throughput(Throughput::Elements(DRAWS as u64));
        for spec in LAWS {
            let sampler: Sampler = spec.parse().unwrap();
            let (op, problem) = (sampler.op(), Problem::Sample(sampler));
            for kernel in kernels_of(&registry, op, &device) {
                group.bench_function(BenchmarkId::new(kernel.name(), spec), |bencher| {
                    let mut job = kernel.prepare(&device, &problem).unwrap();
                    job.as_sampler().unwrap().seek(Window::new(0, DRAWS)).unwrap();
                    bencher.iter_custom(|runs| time(job.as_mut(), runs));
                });
            }
        }
    }
}

criterion_group!(benches, kernels, samplers);
criterion_main!(benches);
