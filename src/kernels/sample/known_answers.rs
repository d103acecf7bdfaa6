//! Host side of sample/known_answers.wgsl.

use super::{Sampler, with_wide_products};
use crate::kernels::Context;
use crate::kernels::engine::{Call, Planner, Shader};
use crate::kernels::error::{Error, Result};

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

impl Sampler {
    /// Checks that the generator gives its published answers on this device.
    ///
    /// # Errors
    /// Gives the first that it does not.
    pub async fn check_generator(context: &Context) -> Result<()> {
        let (mut planner, count) = (Planner::new(context), KNOWN_ANSWERS.len());
        planner.insert(
            "questions",
            context.upload(&KNOWN_ANSWERS.map(|[counter, key, _]| [counter, key]))?,
        );
        let answers = planner.scratch::<[u32; 4]>("answers", count)?;
        let shader =
            with_wide_products(context.profile(), Shader::new("sample/known_answers.wgsl"));
        let recording = planner.bind(&[planner.workgroups(&shader, count)?], &Call::NONE)?;
        let answers = context.read_after(&recording, &answers, 0..4 * count).await?;
        match answers.chunks(4).zip(KNOWN_ANSWERS).find(|(answer, known)| **answer != known[2]) {
            Some((answer, [counter, _, right])) => Err(Error::Device(format!(
                "Philox of {counter:08x?} gives {answer:08x?}, not {right:08x?}"
            ))),
            None => Ok(()),
        }
    }
}
