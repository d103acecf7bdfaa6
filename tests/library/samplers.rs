use kernel_assay::kernels::{CategoryCounts, Context, Distribution, Draws, Error, Sampler};

use crate::{Setup, exact_buffer, on_a_device, submit};

/// The bits of some draws, each of `width` values. The value after them must stay as it was.
async fn drawn(
    context: &Context,
    sampler: &Sampler,
    width: usize,
    draws: Draws,
) -> Result<Vec<u32>, Error> {
    let len = draws.count * width;
    let out = exact_buffer(context, &vec![u32::MAX; len + 1]);
    submit(context, |encoder| sampler.encode(encoder, &out, draws))?;
    let mut words = context.read::<u32>(&out, len + 1).await?;
    assert_eq!(words.pop(), Some(u32::MAX), "{draws:?} wrote past its end");
    assert!(!words.contains(&u32::MAX), "{draws:?} left a value unwritten");
    Ok(words)
}

#[test]
fn draws_are_the_same_however_they_are_split() {
    use Distribution::*;
    on_a_device(Setup::Bare, async |context| {
        let mut samplers = vec![(Sampler::multinomial(context, &[1.0, 0.0, 2.5], 40)?, 3)];
        samplers.push((Sampler::categorical(context, &[1.0, 0.0, 2.5])?, 1));
        for distribution in [
            Normal { mean: 1.0, std_dev: 2.0 },
            Uniform { low: -1.0, high: 2.0 },
            Bernoulli { p: 0.3 },
            Beta { alpha: 2.0, beta: 0.5 },
            Gamma { shape: 0.5, scale: 2.0 },
            // Too small for a table.
            Beta { alpha: 2.0, beta: 0.1 },
            Gamma { shape: 0.1, scale: 2.0 },
            StudentT { df: 0.25 },
            F { df1: 5.0, df2: 0.5 },
            Exponential { rate: 2.0 },
            Poisson { lambda: 100.0 },
            Poisson { lambda: 1e7 },
            Binomial { trials: 100, p: 0.3 },
            Laplace { loc: 1.0, scale: 2.0 },
            ChiSquared { df: 4.0 },
            StudentT { df: 7.0 },
            F { df1: 5.0, df2: 12.0 },
        ] {
            samplers.push((Sampler::new(context, distribution)?, 1));
        }
        for (sampler, width) in &samplers {
            // The second and third cross a carry between the counter's words.
            for start in [0, (1 << 32) - 100, (1 << 34) - 100] {
                let draws = Draws { seed: u64::MAX - 7, offset: start, count: 400 };
                let (mut pieces, mut offset) = (Vec::new(), start);
                for count in [1, 0, 2, 6, 3, 64, 23, 1, 300] {
                    let piece = Draws { offset, count, ..draws };
                    pieces.extend(drawn(context, sampler, *width, piece).await?);
                    offset += count as u64;
                }
                assert_eq!(pieces, drawn(context, sampler, *width, draws).await?);
                assert_ne!(
                    pieces,
                    drawn(context, sampler, *width, Draws { seed: 7, ..draws }).await?
                );
            }
            sampler.check_attempts().await?;
        }
        Ok(())
    });
}

#[test]
fn counting_again_starts_from_zero() {
    on_a_device(Setup::Bare, async |context| {
        let plan = CategoryCounts::new(context, 2, 3, 3)?;
        let cdf = exact_buffer(context, &[0.25_f32, 0.5, 1.0]);
        let uniforms = exact_buffer(context, &[0.0_f32, 0.1, 0.9, 0.25, 0.5, 0.7]);
        let out = exact_buffer(context, &[f32::NAN; 6]);
        for _ in 0..2 {
            submit(context, |encoder| plan.encode(encoder, &cdf, &uniforms, &out))?;
            assert_eq!(context.read::<f32>(&out, 6).await?, [2.0, 0.0, 1.0, 0.0, 1.0, 2.0]);
        }
        Ok(())
    });
}

#[test]
fn the_rarest_words_keep_a_uniform_below_its_high_end_and_a_normal_finite() {
    on_a_device(Setup::Bare, async |context| {
        let range_of = async |distribution| -> Result<[f32; 2], Error> {
            let sampler = Sampler::new(context, distribution)?.with_extreme_words();
            // Of each four draws' words and their refinements, these are all 0 and all 0xffffffff.
            let mut values = Vec::new();
            for offset in [0, 0xf000 << 2] {
                let draws = Draws { seed: 0, offset, count: 64 };
                values.extend(drawn(context, &sampler, 1, draws).await?);
            }
            let mut values = Vec::from_iter(values.into_iter().map(f32::from_bits));
            values.sort_by(f32::total_cmp);
            Ok([values[0], values[values.len() - 1]])
        };
        let uniform = range_of(Distribution::Uniform { low: -3.0, high: 5.0 }).await?;
        assert_eq!(uniform, [-3.0, 5_f32.next_down()]);
        // The radius of a uniform of 2^-65.
        let radius = (130.0 * std::f32::consts::LN_2).sqrt();
        let [least, most] = range_of(Distribution::Normal { mean: 0.0, std_dev: 1.0 }).await?;
        assert!((most - radius).abs() < 1e-4 && (least + radius).abs() < 1e-4, "{least}, {most}");
        Ok(())
    });
}
