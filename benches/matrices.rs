//! The generators at two sizes, and the Matrix Market reader beside sprs's on a 65 MB file.

use std::io::{BufWriter, Write};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use kernel_assay::{generate_matrix, read_matrix_market};

fn generators(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("generate");
    group.sample_size(10);
    for scale in [15, 18] {
        for spec in [
            format!("stencil:points=27,side={}", 1 << (scale / 3)),
            format!("uniform:rows=2^{scale},per_row=16"),
            format!("powerlaw:rows=2^{scale},nnz=2^{},exponent=0.8", scale + 4),
            format!("rmat:scale={scale},degree=16"),
            format!("arrow:n=2^{scale}"),
        ] {
            group.throughput(Throughput::Elements(generate_matrix(&spec, 0).unwrap().nnz() as u64));
            group.bench_function(&spec, |bencher| bencher.iter(|| generate_matrix(&spec, 0)));
        }
    }
}

fn reader(criterion: &mut Criterion) {
    // Column by column with 16 digits, as the SuiteSparse collection's files are.
    let columns = generate_matrix("uniform:rows=125000,per_row=16", 0).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut out = BufWriter::new(file.as_file());
    writeln!(out, "%%MatrixMarket matrix coordinate real general").unwrap();
    writeln!(out, "{0} {0} {1}", columns.rows(), columns.nnz()).unwrap();
    for column in 0..columns.rows() {
        for (entry, row) in columns.span(column).zip(columns.row(column)) {
            writeln!(out, "{} {} {:.17}", row + 1, column + 1, (entry as f64).sin()).unwrap();
        }
    }
    out.flush().unwrap();

    let mut group = criterion.benchmark_group("read");
    group
        .sample_size(10)
        .throughput(Throughput::BytesDecimal(file.as_file().metadata().unwrap().len()));
    group.bench_function("kernel-assay", |bencher| {
        bencher.iter(|| read_matrix_market(file.path()).unwrap())
    });
    group.bench_function("sprs", |bencher| {
        bencher.iter(|| {
            sprs::io::read_matrix_market::<f64, u32, _>(file.path()).unwrap().to_csr::<u32>()
        });
    });
}

criterion_group!(benches, generators, reader);
criterion_main!(benches);
