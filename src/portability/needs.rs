//! What an entry point needs beyond WebGPU's default features and limits.

use naga::valid::{Capabilities, ModuleInfo};
use naga::{AddressSpace, GlobalVariable, ImageClass, Module, TypeInner};
use serde::Serialize;

use super::Spot;
use crate::shader_module::SHADER_FEATURES;

/// Those that a browser may offer, by WebGPU's name.
const IN_WEBGPU: [(Capabilities, &str); 6] = [
    (Capabilities::SHADER_FLOAT16, "shader-f16"),
    (Capabilities::SUBGROUP, "subgroups"),
    (Capabilities::IMMEDIATES, "immediate_address_space"),
    (Capabilities::CLIP_DISTANCES, "clip-distances"),
    (Capabilities::DUAL_SOURCE_BLENDING, "dual-source-blending"),
    (Capabilities::PRIMITIVE_INDEX, "primitive-index"),
];
/// naga makes these optional, and WebGPU does not.
const IN_EVERY_BROWSER: Capabilities =
    Capabilities::TEXTURE_EXTERNAL.union(Capabilities::LINEAR_INTERPOLATION);

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Feature {
    pub name: String,
    /// What a page must ask for. `None` if only native programs can have it.
    pub in_webgpu: Option<&'static str>,
}

pub(super) fn features(needs: Capabilities) -> Vec<Feature> {
    let describe = |(flag, capability): (&str, Capabilities)| {
        let ours = SHADER_FEATURES.iter().find(|(.., known)| *known == capability);
        Feature {
            name: ours.map_or(flag.to_lowercase(), |(name, ..)| (*name).into()),
            in_webgpu: IN_WEBGPU
                .iter()
                .find(|(known, _)| *known == capability)
                .map(|(_, name)| *name),
        }
    };
    (needs - IN_EVERY_BROWSER).iter_names().map(describe).collect()
}

/// A limit whose default is too low.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Excess {
    pub limit: &'static str,
    pub needed: u64,
    pub default: u64,
    #[serde(flatten)]
    pub spot: Spot,
}

impl std::fmt::Display for Excess {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {}, where the default is {}", self.limit, self.needed, self.default)
    }
}

pub(super) fn excesses(
    (module, info): (&Module, &ModuleInfo),
    entry: &str,
    heading: &Spot,
) -> Vec<Excess> {
    let index =
        module.entry_points.iter().position(|one| one.name == entry).expect("it was specialised");
    let (uses, size) =
        (info.get_entry_point(index), module.entry_points[index].workgroup_size.map(u64::from));
    let globals = module.global_variables.iter().filter(|(handle, _)| !uses[*handle].is_empty());
    let used: Vec<&GlobalVariable> = globals.map(|(_, global)| global).collect();
    let inner = |global: &GlobalVariable| &module.types[global.ty].inner;
    let bytes_in = |space| {
        let there = used.iter().filter(move |global| global.space == space);
        there.map(|global| u64::from(inner(global).size(module.to_ctx())))
    };
    let count =
        |keep: &dyn Fn(&GlobalVariable) -> bool| used.iter().filter(|it| keep(it)).count() as u64;
    let images = |is_storage| {
        count(
            &|it| matches!(inner(it), TypeInner::Image { class, .. } if matches!(class, ImageClass::Storage { .. }) == is_storage),
        )
    };
    let places = || used.iter().filter_map(|global| global.binding);
    let past = |highest: Option<u32>| highest.map_or(0, |index| u64::from(index) + 1);
    let usual = wgpu::Limits::defaults();
    macro_rules! against {
        ($($limit:ident: $needed:expr,)*) => {
            [$(Excess { limit: stringify!($limit), needed: $needed, default: usual.$limit.into(), spot: heading.clone() },)*]
        };
    }
    let all = against! {
        max_compute_workgroup_storage_size: bytes_in(AddressSpace::WorkGroup).map(|bytes| bytes.next_multiple_of(16)).sum(),
        max_compute_invocations_per_workgroup: size.into_iter().fold(1, u64::saturating_mul),
        max_compute_workgroup_size_x: size[0],
        max_compute_workgroup_size_y: size[1],
        max_compute_workgroup_size_z: size[2],
        max_storage_buffers_per_shader_stage: count(&|it| matches!(it.space, AddressSpace::Storage { .. })),
        max_uniform_buffers_per_shader_stage: count(&|it| it.space == AddressSpace::Uniform),
        max_uniform_buffer_binding_size: bytes_in(AddressSpace::Uniform).max().unwrap_or(0),
        max_sampled_textures_per_shader_stage: images(false),
        max_storage_textures_per_shader_stage: images(true),
        max_samplers_per_shader_stage: count(&|it| matches!(inner(it), TypeInner::Sampler { .. })),
        max_bind_groups: past(places().map(|place| place.group).max()),
        max_bindings_per_bind_group: past(places().map(|place| place.binding).max()),
    };
    all.into_iter().filter(|excess| excess.needed > excess.default).collect()
}
