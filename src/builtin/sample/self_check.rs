//! Checks that need a sampler's insides, and so apply only to ours. They run in every case.

use super::{PhiloxJob, with_wide_products};
use crate::backend::{Bindings, Gpu, JobError, Shader};
use crate::kernel::Job;
use crate::op::{Sampler, Window};

/// Counter, key and output, as Random123 publishes them for Philox4x32-10.
const KNOWN_ANSWERS: [[[u32; 4]; 3]; 3] = [
    [[0; 4], [0; 4], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]],
    [[!0; 4], [!0, !0, 0, 0], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]],
    [
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0xa409_3822, 0x299f_31d0, 0, 0],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ],
];
/// Every combination of the 16 words that EXTREME in sample/stream.wgsl forces.
const EXTREME_COMBINATIONS: usize = 1 << 16;

pub(super) fn known_answers(gpu: &Gpu) -> Result<(), JobError> {
    let questions = KNOWN_ANSWERS.map(|[counter, key, _]| [counter, key]);
    let mut bindings = Bindings::new(gpu);
    bindings.input("questions", &questions)?;
    bindings.output::<[u32; 4]>("answers", questions.len())?;
    gpu.enqueue(&[bindings
        .workgroups(&with_wide_products(gpu, "sample/known_answers.wgsl"), questions.len())?])?;
    let answers: Vec<[u32; 4]> = bindings.read("answers")?;
    match answers.iter().zip(KNOWN_ANSWERS).find(|(answer, known)| **answer != known[2]) {
        Some((answer, [counter, _, right])) => Err(JobError::Failed(format!(
            "Philox of {counter:08x?} gives {answer:08x?}, not {right:08x?}"
        ))),
        None => Ok(()),
    }
}

impl PhiloxJob<'_> {
    fn draw(&mut self, shader: &Shader, window: Window) -> Result<Vec<f32>, JobError> {
        self.plan(shader, window)?;
        self.reset(&[f32::NAN])?;
        self.run(1)?;
        self.values_drawn()
    }

    pub(super) fn check_extreme_words(&mut self, seed: u64) -> Result<(), JobError> {
        // Wide multinomials would not fit a binding. Their first categories use the forced words.
        let count =
            (EXTREME_COMBINATIONS * self.draws_per_thread).min((1 << 22) / self.sampler.width());
        let values =
            self.draw(&self.shader.clone().with("EXTREME", true), Window::new(seed, count))?;
        let weights =
            if let Sampler::Multinomial(law) = self.sampler { law.weights() } else { &[1.0] };
        let support = self.sampler.support();
        let is_stray = |(value, weight): &(&f32, &f32)| {
            !support.contains(**value) || (**weight == 0.0 && **value != 0.0)
        };
        match values.iter().zip(weights.iter().cycle()).find(is_stray) {
            Some((value, _)) => Err(JobError::Failed(format!(
                "random words of 0 and 0xffffffff give {value:?}, outside the support"
            ))),
            None => Ok(()),
        }
    }

    /// Two windows that overlap, on both sides of the 2^32nd draw, must agree.
    pub(super) fn check_dispatch_shape(&mut self, seed: u64) -> Result<(), JobError> {
        let (shader, width) = (self.shader.clone(), self.sampler.width());
        let whole = self.draw(&shader, Window { seed, first: (1 << 32) - 300, count: 600 })?;
        let part = self.draw(&shader, Window { seed, first: (1 << 32) + 8, count: 101 })?;
        if whole[308 * width..][..part.len()] == part {
            return Ok(());
        }
        Err(JobError::Failed("a draw depends on the dispatch that it is made in".into()))
    }
}
