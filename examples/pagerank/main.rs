//! Ranks the nodes of a graph, where an entry (i, j) of a Matrix Market file is a link from i to j.
//!
//! `cargo run --example pagerank -- examples/pagerank/links.mtx`

use std::error::Error;

use kernel_assay::kernels::{
    Context, CsrSlices, DeviceCsr, Options, Spmv, block_on, device_descriptor,
};
use kernel_assay::{Pattern, read_matrix_market, wgpu};

const DAMPING: f64 = 0.85;
/// The error shrinks by the damping in each, so this many leave less than an `f32` can show.
const ITERATIONS: usize = 100;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a Matrix Market file")?;
    let links = read_matrix_market(path)?;
    if links.rows() != links.cols() {
        return Err("a graph's matrix is square".into());
    }
    let ranks = block_on(on_the_device(&links))?;

    let mut best = Vec::from_iter(0..ranks.len());
    best.sort_by(|left, right| ranks[*right].total_cmp(&ranks[*left]));
    for node in best.into_iter().take(3) {
        println!("node {} has rank {:.3e}", node + 1, ranks[node]);
    }
    let distance: f64 = ranks.iter().zip(on_the_host(&links)).map(|(a, b)| (a - b).abs()).sum();
    println!("the ranks differ from the host's by {distance:.1e} in all");
    assert!(distance < 1e-4, "the ranks are wrong");
    Ok(())
}

async fn on_the_device(links: &Pattern) -> Result<Vec<f64>, Box<dyn Error>> {
    // Row j holds, for each link into j, the share of its source's rank that it carries.
    let nodes = links.rows();
    let mut incoming = vec![Vec::new(); nodes];
    for source in 0..nodes {
        for target in links.row(source) {
            incoming[*target as usize].push((source as u32, 1.0 / links.row(source).len() as f32));
        }
    }
    let mut row_ptr = vec![0];
    incoming.iter().for_each(|row| row_ptr.push(row_ptr[row_ptr.len() - 1] + row.len() as u32));
    let (col_idx, values): (Vec<_>, Vec<_>) = incoming.into_iter().flatten().unzip();
    let (row_ptr, col_idx, values) = (&row_ptr, &col_idx, &values);
    let shares = CsrSlices { rows: nodes, cols: nodes, row_ptr, col_idx, values };

    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let (device, queue) = adapter.request_device(&device_descriptor(&adapter)).await?;
    let context = Context::new(&device, &queue).await?;
    let shares = DeviceCsr::upload(&context, shares)?;
    let product = Spmv::new(&context, &shares, Options::default()).await?;
    println!("{} runs {}", adapter.get_info().name, product.choice());

    let ones = context.upload(&vec![1.0_f32; nodes])?;
    let (mut ranks, mut next) = (context.zeros::<f32>(nodes)?, context.zeros::<f32>(nodes)?);
    let mut encoder = device.create_command_encoder(&Default::default());
    for _ in 0..ITERATIONS {
        encoder.copy_buffer_to_buffer(&ones, 0, &next, 0, None);
        product.encode(&mut encoder, &ranks, &next, DAMPING as f32, 1.0)?;
        std::mem::swap(&mut ranks, &mut next);
    }
    queue.submit([encoder.finish()]);

    // Rank leaks from nodes without links. Scaling the total to 1 shares it among all, as it should be.
    let ranks = Vec::from_iter(context.read::<f32>(&ranks, nodes).await?.into_iter().map(f64::from));
    let total: f64 = ranks.iter().sum();
    Ok(ranks.iter().map(|rank| rank / total).collect())
}

/// The textbook iteration, in `f64`.
fn on_the_host(links: &Pattern) -> Vec<f64> {
    let nodes = links.rows();
    let mut ranks = vec![1.0 / nodes as f64; nodes];
    for _ in 0..ITERATIONS {
        let mut next = vec![0.0; nodes];
        for (source, rank) in ranks.iter().enumerate() {
            for target in links.row(source) {
                next[*target as usize] += DAMPING * rank / links.row(source).len() as f64;
            }
        }
        let left_over = (1.0 - next.iter().sum::<f64>()) / nodes as f64;
        ranks = next.iter().map(|rank| rank + left_over).collect();
    }
    ranks
}
