//! A program written against the first released API. It must go on compiling as it stands.

use std::process::ExitCode;

use kernel_assay::host::{self, Zeros};
use kernel_assay::{
    Battery, Cdf, Counting, Csr, Cuda, Device, Dtype, Elapsed, Error, Family, Fault, Findings, Gpu,
    Job, Kernel, LEVEL, Law, Multinomial, Op, Output, Partition, Pattern, Platform, Prepared,
    Problem, Product, Registry, Sampler, SamplerJob, Scalar, Schedule, SparseOutput, SparseProduct,
    SparseSum, TestResult, Window, generate_matrix, read_matrix_market, wgpu,
};

// These own the process, so tests/isolation.rs and the examples run them.
const _: fn(&Registry) -> ExitCode = kernel_assay::main;
const _: fn(&Registry, &[&str]) -> ExitCode = kernel_assay::test_main;
// These need an adapter.
const _: fn(&Gpu) -> &wgpu::Device = Gpu::device;
const _: fn(&Gpu) -> &wgpu::Queue = Gpu::queue;
const _: fn(&Gpu) -> Result<(), Fault> = Gpu::wait;
const _: fn(Box<Gpu>) -> Device = Device::Wgpu;
const _: fn(Cuda) -> Device = Device::Cuda;

fn output<T: Scalar>(kernel: &dyn Kernel<T>, problem: &Problem<T>) -> Output<T> {
    let device = Device::find("cpu").unwrap();
    let mut job = kernel.prepare(&device, problem).unwrap();
    job.analyse().unwrap();
    if let Some(sampler) = job.as_sampler() {
        sampler.check_itself(7).unwrap();
        sampler.seek(Window::new(7, sampler.largest_window().min(4096))).unwrap();
    }
    job.reset(&problem.initial_output(0)).unwrap();
    assert!(job.run(1).unwrap().wall_s >= 0.0);
    assert_eq!(job.stray_write(), Ok(None));
    job.read_back().unwrap()
}

fn builtin_output(op: Op, problem: &Problem<f32>) -> Output<f32> {
    let registry = Registry::builtin();
    let mut kernels = registry.f32_kernels().iter();
    let kernel = kernels.find(|kernel| kernel.op() == op && kernel.platform() == Platform::Cpu);
    output(kernel.unwrap().as_ref(), problem)
}

fn builtin_draws(sampler: Sampler) -> Vec<f32> {
    match builtin_output(sampler.op(), &Problem::Sample(sampler)) {
        Output::Dense(draws) => draws,
        other => panic!("draws are dense, not {other:?}"),
    }
}

fn multiply<T: Scalar>(product: &Product<T>, y: &mut [T]) -> Result<(), Fault> {
    let Product { op, a, x, width, alpha, beta, .. } = product;
    assert_eq!((*op, *width, product.output_len()), (Op::Spmv, 1, y.len()));
    for (row, y) in y.iter_mut().enumerate() {
        let terms = a.span(row).map(|at| a.values()[at] * x[a.col_idx()[at] as usize]);
        *y = *alpha * terms.fold(T::zero(), |sum, term| sum + term) + *beta * *y;
    }
    Ok(())
}

struct ByRows;

struct RowJob<'a, T>(&'a Product<T>, Vec<T>);

impl<T: Scalar> Kernel<T> for ByRows {
    fn name(&self) -> &str {
        "by_rows"
    }

    fn op(&self) -> Op {
        Op::Spmv
    }

    fn platform(&self) -> Platform {
        Platform::Cpu
    }

    fn is_peer(&self) -> bool {
        true
    }

    fn drops_zeros(&self) -> bool {
        true
    }

    fn schedule(&self) -> Option<Schedule> {
        Some(Schedule::RowBased)
    }

    fn serial_loop_len(&self, problem: &Problem<T>) -> Option<u64> {
        problem.matrix().map(|a| a.row(0).len() as u64)
    }

    fn prepare<'a>(&self, _: &'a Device, problem: &'a Problem<T>) -> Prepared<'a, T> {
        let product = problem.product().ok_or(Fault::Unsupported("no product".into()))?;
        Ok(Box::new(RowJob(product, Vec::new())))
    }
}

impl<T: Scalar> Job<T> for RowJob<'_, T> {
    fn analyse(&mut self) -> Result<Elapsed, Fault> {
        Ok(Elapsed::NONE)
    }

    fn reset(&mut self, initial: &[T]) -> Result<(), Fault> {
        self.1 = initial.to_vec();
        Ok(())
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, Fault> {
        Elapsed::of(|| (0..repeats).try_for_each(|_| multiply(self.0, &mut self.1)))
    }

    fn read_back(&mut self) -> Result<Output<T>, Fault> {
        Ok(Output::Dense(self.1.clone()))
    }

    fn stray_write(&mut self) -> Result<Option<String>, Fault> {
        Ok(None)
    }

    fn partition(&mut self) -> Result<Option<Partition>, Fault> {
        let mut partition = Partition::default();
        partition.add_workers((0..self.0.a.rows()).map(|row| self.0.a.row(row).len()), 1, 1);
        Ok(Some(partition.made_in_each_run(0.0)))
    }

    fn variant(&self) -> Option<String> {
        Some("plain".into())
    }

    fn as_sampler(&mut self) -> Option<&mut dyn SamplerJob> {
        None
    }
}

#[test]
fn a_kernel_of_ones_own_agrees_with_the_built_in_one() {
    let input = "dense:rows=2,cols=3@values=ones,alpha=2,beta=5";
    let registry = Registry::default().with_f32(ByRows).with_f64(ByRows);
    let single = Problem::<f32>::generate(Op::Spmv, input, 0).unwrap();
    let double = Problem::<f64>::generate(Op::Spmv, input, 0).unwrap();
    let (kernel, expected) = (registry.f32_kernels()[0].as_ref(), Output::Dense(vec![11.0; 2]));
    assert!(matches!(single, Problem::Product(_)));
    assert_eq!(output(kernel, &single), expected);
    assert_eq!(output(&host::product("mine", Op::Spmv, multiply), &single), expected);
    assert_eq!(builtin_output(Op::Spmv, &single), expected);
    assert_eq!(output(registry.f64_kernels()[0].as_ref(), &double), Output::Dense(vec![11.0; 2]));

    assert!(kernel.is_peer() && kernel.drops_zeros() && kernel.name() == "by_rows");
    assert_eq!(kernel.schedule(), Some(Schedule::RowBased));
    assert_eq!(kernel.serial_loop_len(&single), Some(3));
    let mut job = kernel.prepare(&Device::Cpu, &single).unwrap();
    assert_ne!(job.partition().unwrap().unwrap(), Partition::default());
    assert_eq!(job.variant().as_deref(), Some("plain"));
}

#[test]
fn sparse_results_come_from_operands_built_by_hand() {
    let pattern = Pattern::new(2, 2, vec![0, 1, 2], vec![1, 0]).unwrap();
    assert_eq!((pattern.rows(), pattern.cols(), pattern.nnz()), (2, 2, 2));
    let swap = Csr::new(pattern, vec![2.0_f32, 3.0]).unwrap();

    let square = SparseOutput { row_ptr: vec![0, 1, 2], col_idx: vec![0, 1], values: vec![6.0; 2] };
    let problem = Problem::Spgemm(SparseProduct::new(swap.clone(), swap.clone()).unwrap());
    let mine = host::spgemm("mine", Zeros::Dropped, |operands: &SparseProduct<f32>| {
        let (a, b) = (operands.a(), operands.b());
        let values = vec![a.values()[0] * b.values()[1], a.values()[1] * b.values()[0]];
        Ok(SparseOutput { row_ptr: a.row_ptr().into(), col_idx: vec![0, 1], values })
    });
    assert_eq!(output(&mine, &problem), Output::Sparse(square.clone()));
    assert_eq!(builtin_output(Op::Spgemm, &problem), Output::Sparse(square));

    let sum = SparseSum::new(1.0, swap.clone(), 2.0, swap).unwrap().one_based([true, false, true]);
    assert_eq!(sum.bases(), [1, 0, 1]);
    let mine = host::spgeam("mine", Zeros::Kept, |sum: &SparseSum<f32>| {
        let ([[row_ptr, col_idx], _], [alpha, beta]) = (sum.indices(), sum.scales());
        let values =
            sum.operands()[0].values().iter().map(|value| (alpha + beta) * value).collect();
        Ok(SparseOutput { row_ptr: row_ptr.into(), col_idx: col_idx.into(), values })
    });
    let problem = Problem::Spgeam(sum);
    let tripled =
        SparseOutput { row_ptr: vec![1, 2, 3], col_idx: vec![2, 1], values: vec![6.0, 9.0] };
    assert_eq!(output(&mine, &problem), Output::Sparse(tripled.clone()));
    assert_eq!(builtin_output(Op::Spgeam, &problem), Output::Sparse(tripled));
}

#[test]
fn counting_by_hand_agrees_with_the_built_in_kernel() {
    let input = "multinomial_count:weights=1_3,trials=5@draws=4";
    let problem = Problem::<f32>::generate(Op::MultinomialCount, input, 0).unwrap();
    let mine = host::multinomial_count("mine", |counting: &Counting, out: &mut [f32]| {
        let Counting { cdf, uniforms, samples, trials, .. } = counting;
        assert_eq!((*samples, counting.output_len()), (4, out.len()));
        for (counts, uniforms) in out.chunks_mut(2).zip(uniforms.chunks(*trials)) {
            counts[0] = uniforms.iter().filter(|uniform| **uniform < cdf[0]).count() as f32;
            counts[1] = *trials as f32 - counts[0];
        }
        Ok(())
    });
    assert!(matches!(problem, Problem::Count(_)));
    assert_eq!(output(&mine, &problem), builtin_output(Op::MultinomialCount, &problem));
}

#[test]
fn the_battery_passes_a_right_sampler_and_fails_a_constant() {
    let law: Law = "exponential:rate=2".parse().unwrap();
    assert_eq!((law.op(), law.to_string()), (Op::Exponential, "exponential:rate=2".into()));
    assert_eq!(Cdf::new(&law).tails(0.5)[1], (-1.0_f64).exp());
    let (battery, sampler) = (Battery::new(&law), Sampler::Scalar(law));
    let findings: Findings = battery.judge(&builtin_draws(sampler.clone()), &[]);
    assert!(findings.tests.len() > 3 && findings.tests.iter().all(TestResult::passed));

    let constant = host::sampler("mine", Op::Exponential, |_: &Sampler, seed, out: &mut [f32]| {
        out.fill(seed as f32);
        Ok(())
    });
    let draws = vec![7.0; 4096];
    assert_eq!(output(&constant, &Problem::Sample(sampler)), Output::Dense(draws.clone()));
    let findings = battery.judge(&draws, &[]);
    let TestResult { statistic, p_value, level, draws, detectable, detail, .. } =
        findings.failures().find(|test| test.name == "ks").unwrap();
    assert!(statistic > detectable && p_value < level && *level <= LEVEL, "{detail}");
    assert_eq!(*draws, 4096);

    let law: Multinomial = "multinomial:weights=1_3,trials=5".parse().unwrap();
    assert_eq!((law.weights(), law.trials()), (&[1.0, 3.0][..], 5));
    let sampler = Sampler::Multinomial(law.clone());
    assert_eq!((sampler.width(), law.to_string().parse().ok()), (2, Some(sampler.clone())));
    assert_eq!(law.judge(&builtin_draws(sampler), &[]).failures().count(), 0);
}

#[test]
fn a_sampler_job_is_told_its_window() {
    struct Seeker(Window);
    impl SamplerJob for Seeker {
        fn largest_window(&self) -> usize {
            self.0.count
        }

        fn seek(&mut self, window: Window) -> Result<(), Fault> {
            self.0 = window;
            Ok(())
        }

        fn scan(&mut self, window: Window) -> Result<Option<(u64, f32)>, Fault> {
            Ok(Some((window.first, window.seed as f32)))
        }

        fn check_itself(&mut self, seed: u64) -> Result<(), Fault> {
            Err(Fault::Failed(format!("seed {seed}")))
        }
    }
    let job: &mut dyn SamplerJob = &mut Seeker(Window::new(0, 0));
    job.seek(Window::new(3, 8)).unwrap();
    assert_eq!((job.largest_window(), job.scan(Window::new(3, 8))), (8, Ok(Some((0, 3.0)))));
    assert_eq!(job.check_itself(3).unwrap_err().to_string(), "seed 3");
}

#[test]
fn each_family_and_name_keeps_its_spelling() {
    for (spec, op, family) in [
        ("bernoulli:p=0.5", Op::Bernoulli, Family::Bernoulli { p: 0.5 }),
        ("beta:alpha=1,beta=2", Op::Beta, Family::Beta { alpha: 1.0, beta: 2.0 }),
        ("gamma:shape=2", Op::Gamma, Family::Gamma { shape: 2.0, scale: 1.0 }),
        ("exponential:rate=2", Op::Exponential, Family::Exponential { rate: 2.0 }),
        ("poisson:lambda=2", Op::Poisson, Family::Poisson { lambda: 2.0 }),
        ("binomial:trials=3,p=0.5", Op::Binomial, Family::Binomial { trials: 3, p: 0.5 }),
        ("laplace:scale=2", Op::Laplace, Family::Laplace { loc: 0.0, scale: 2.0 }),
        ("chi_squared:df=2", Op::ChiSquared, Family::ChiSquared { df: 2.0 }),
        ("student_t:df=2", Op::StudentT, Family::StudentT { df: 2.0 }),
        ("f:df1=1,df2=2", Op::F, Family::F { df1: 1.0, df2: 2.0 }),
    ] {
        let law: Law = spec.parse().unwrap();
        assert_eq!((law.op(), law.family()), (op, family));
        assert!(Op::ALL.contains(&op) && spec.starts_with(op.name()));
    }
    let sparse = [Op::Spmv, Op::Spmm, Op::Dsmm, Op::Spgemm, Op::Spgeam];
    assert!(sparse.iter().all(|op| Op::SPARSE.contains(op)));
    assert_eq!("multinomial".parse().ok(), Some(Op::Multinomial));
    assert_eq!(Dtype::ALL[..2], [f32::DTYPE, f64::DTYPE]);
    assert_eq!((Dtype::F32.name(), Dtype::F64.to_string()), ("f32", "f64".into()));
    assert_eq!((Schedule::ALL[1], Schedule::MergePath.name()), (Schedule::MergePath, "merge_path"));
    let tenth = <f32 as Scalar>::from_f64(0.1);
    assert_eq!((f32::PRECISION, tenth.widen(), tenth.as_typed()), (24, 0.1_f32.into(), 0.1));
}

#[test]
fn errors_keep_their_shape() {
    let device = Device::Cpu;
    assert!(![Platform::Wgpu, Platform::Cuda].contains(&device.platform()));
    assert!(matches!(device.gpu(), Err(Fault::Unsupported(_))) && device.cuda().is_err());
    let lost = Fault::DeviceLost("gone".into());
    assert_eq!(Elapsed::of(|| Err(lost.clone())), Err(lost));
    assert_eq!(Elapsed::NONE, Elapsed { wall_s: 0.0, device_s: Some(0.0) });

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.mtx");
    let Err(Error::Io { path, source }) = read_matrix_market(&file) else {
        panic!("it is missing")
    };
    assert_eq!((&path, source.kind()), (&file, std::io::ErrorKind::NotFound));
    let header = "%%MatrixMarket matrix coordinate real general\n1 1 1\n";
    std::fs::write(&file, format!("{header}1 1 x\n")).unwrap();
    let Err(Error::AtLine { path, line, cause }) = read_matrix_market(&file) else { panic!("x") };
    assert_eq!((&path, line, cause.is_empty()), (&file, 3, false));
    std::fs::write(&file, format!("{header}1 1 1\n")).unwrap();
    assert_eq!(read_matrix_market(&file).unwrap(), generate_matrix("identity:n=1", 0).unwrap());
    assert!(matches!(generate_matrix("nothing:n=1", 0), Err(Error::Invalid(_))));
}
