//! Host side of shaders/sddmm/.

use super::csr::{ARRAYS, check_apart, check_scalar};
use super::engine::{Call, Planned, Planner, Shader, shader_constant};
use super::error::{Error, Result};
use super::options::variants;
use super::thresholds::sddmm::MOST_LANES;
use super::{Choice, Context, DeviceCsr, Options, Profile, Real, Recording, Shape, entry_rows};

const SHADER: &str = "sddmm/teams.wgsl";
const THREADS: usize = shader_constant(SHADER, "THREADS");

variants! {
    /// The kernels of [`Sddmm`]. Both share out entries and not rows, so their time does not depend
    /// on skew.
    SddmmVariant {
        /// A thread per four entries. It has no barriers, and suits a few columns.
        Entries = "entries",
        /// A team of threads per four entries, side by side along the rows of U and V.
        Teams = "teams",
    }
}

/// A plan for the product U·Vᵀ at the entries of A, each times A's value there. The result has A's
/// pattern, so only its values are written.
///
/// U and V are row-major, with `width` columns, and with a row for each row and each column of A.
pub struct Sddmm<T> {
    a: DeviceCsr<T>,
    width: usize,
    planner: Planner,
    pass: Planned,
    choice: Choice,
}

impl<T: Real> Sddmm<T> {
    /// Compiles the kernel that suits `width`, and submits a pass that lists each entry's row. It does
    /// not wait for that.
    ///
    /// # Errors
    /// If the operands or their scalar type are past what the device allows.
    pub fn new(
        context: &Context,
        a: &DeviceCsr<T>,
        width: usize,
        options: Options<SddmmVariant>,
    ) -> Result<Self> {
        check_scalar::<T>(context)?;
        let (shape, mut planner) = (a.shape(), Planner::new(context));
        shape.check_dense(width)?;
        for (name, buffer) in ARRAYS.into_iter().zip(a.operands(context)?) {
            planner.insert(name, buffer);
        }
        planner.scratch::<u32>("entry_rows", shape.nnz)?;
        let listing = entry_rows::plan(&mut planner, shape, "entry_rows")?;

        let pack_len = if width.is_multiple_of(4) { 4 } else { 1 };
        let (lanes, choice) = choose(context.profile(), options.variant, width / pack_len)?;
        let mut shader = Shader::of::<T>(SHADER).with_u32("LANES", lanes);
        if pack_len > 1 {
            shader = shader.with("Pack", "vec4<Scalar>").with_u32("PACK_LEN", pack_len);
        }
        planner.count("packs", width / pack_len);
        let pass = planner.workgroups(&shader, shape.nnz.div_ceil(4 * THREADS / lanes))?;
        context.submit(&planner.bind(&[listing], &Call::NONE)?, |_| {})?;
        Ok(Self { a: a.clone(), width, planner, pass, choice })
    }

    /// Records one product, which writes a `T` for each entry of A to `c_values`. It submits nothing
    /// and does not wait.
    ///
    /// # Errors
    /// If a buffer is too short or lacks the usage `STORAGE`, or `c_values` is also an input.
    pub fn encode(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        u: &wgpu::Buffer,
        v: &wgpu::Buffer,
        c_values: &wgpu::Buffer,
    ) -> Result<()> {
        self.recording(u, v, c_values).map(|recording| recording.encode(encoder))
    }

    /// The dispatch that [`encode`](Self::encode) records. Keep it to repeat a call without binding
    /// its buffers again.
    ///
    /// # Errors
    /// As for `encode`.
    pub fn recording(
        &self,
        u: &wgpu::Buffer,
        v: &wgpu::Buffer,
        c_values: &wgpu::Buffer,
    ) -> Result<Recording> {
        let (context, a) = (&self.planner.context, &self.a);
        let Shape { rows, cols, nnz } = a.shape();
        check_apart(&[("c_values", c_values)], &[u, v, a.row_ptr(), a.col_idx(), a.values()])?;
        let u = context.operand::<T>("u", u, rows * self.width)?;
        let v = context.operand::<T>("v", v, cols * self.width)?;
        let c_values = context.operand::<T>("c_values", c_values, nnz)?;
        let buffers = &[("u", &u), ("v", &v), ("c_values", &c_values)];
        self.planner.bind(std::slice::from_ref(&self.pass), &Call { buffers, numbers: &[] })
    }

    /// The kernel that it runs, and why.
    pub fn choice(&self) -> &Choice {
        &self.choice
    }

    /// The device memory that it keeps, besides the operands: each entry's row.
    pub fn extra_bytes(&self) -> u64 {
        (self.a.shape().padded_nnz() * size_of::<u32>()) as u64
    }
}

/// The lanes of a team. One alone is the kernel `entries`.
fn choose(profile: &Profile, variant: SddmmVariant, packs: usize) -> Result<(usize, Choice)> {
    // Besides the turns at the packs, there is the loop that adds up the lanes.
    let fits = |lanes: &usize| profile.can_loop((packs.div_ceil(*lanes) + THREADS) as u64);
    let across = match profile.processor.has_slow_compiler {
        true => MOST_LANES,
        false => packs.next_power_of_two().clamp(2, MOST_LANES),
    };
    let asked = Choice::asked_for(variant.name()).reason;
    let (candidates, reason): (&[usize], &str) = match variant {
        SddmmVariant::Entries => (&[1], &asked),
        SddmmVariant::Teams => (&[across, THREADS], &asked),
        SddmmVariant::Auto if !fits(&1) => {
            (&[THREADS], "a thread would meet the driver's loop cap")
        }
        SddmmVariant::Auto if packs <= 1 => (&[1], "one load takes a whole row of U or V"),
        SddmmVariant::Auto if profile.processor.has_slow_barriers => {
            (&[1], "it has no barriers, which are slow on this device")
        }
        SddmmVariant::Auto => (&[across], "neighbouring threads then load neighbouring memory"),
    };
    let too_wide =
        || Error::Limit("rows of U and V this wide would meet the driver's loop cap".into());
    let lanes = candidates.iter().copied().find(fits).ok_or_else(too_wide)?;
    let name = if lanes == 1 { "entries".into() } else { format!("teams, {lanes} lanes") };
    Ok((lanes, Choice::new(&name, reason)))
}
