//! The closed sets of names in the interface, and what to say about a name outside its set.

use crate::error::Error;

/// The error for a `kind` of name that is not among `known`, with the nearest one if it is close.
pub(crate) fn unknown<'a>(
    kind: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Error {
    let known: Vec<&str> = known.into_iter().collect();
    let lowered = name.to_lowercase();
    let nearest = known
        .iter()
        .map(|candidate| (strsim::jaro_winkler(&lowered, candidate), candidate))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|left, right| left.0.total_cmp(&right.0));
    let hint = nearest.map_or(String::new(), |(_, near)| format!("; did you mean `{near}`?"));
    let known = match known[..] {
        [] => "there is none".into(),
        _ => format!("known: {}", known.join(", ")),
    };
    Error::Invalid(format!("unknown {kind} `{name}`{hint} ({known})"))
}

/// Declares an enum whose variants are spelt the same in flags, suites, ids and records.
macro_rules! named_enum {
    ($(#[$doc:meta])* $vis:vis enum $name:ident as $kind:literal {
        $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)+
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        $vis enum $name {
            $($(#[$variant_doc])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            /// Every variant, in order.
            $vis const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name as users write it.
            $vis fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::error::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let all = Self::ALL.iter().copied();
                let text = text.trim();
                all.clone()
                    .find(|variant| variant.name().eq_ignore_ascii_case(text))
                    .ok_or_else(|| $crate::spec::unknown($kind, text, all.map(Self::name)))
            }
        }
    };
}
pub(crate) use named_enum;

named_enum! {
    /// The scalar type of a case.
    pub enum Dtype as "dtype" {
        /// IEEE 754 single precision.
        F32 = "f32",
        /// IEEE 754 double precision.
        F64 = "f64",
        /// IEEE 754 half precision. The host holds such values as `f32`.
        F16 = "f16",
        /// Unsigned 32-bit integers, for an operation that is data. The host holds their bits as `f32`.
        U32 = "u32",
        /// The same with a sign.
        I32 = "i32",
    }
}

impl Dtype {
    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::U32 | Self::I32)
    }
}

named_enum! {
    /// A way of reaching a device.
    pub enum Backend as "backend" {
        /// Vulkan, through wgpu.
        Vulkan = "vulkan",
        /// OpenGL or OpenGL ES, through wgpu.
        Gl = "gl",
        /// Metal, through wgpu.
        Metal = "metal",
        /// Direct3D 12, through wgpu.
        Dx12 = "dx12",
        /// WebGPU in a browser. It runs only where it is named.
        Browser = "browser",
        /// The interpreter of WGSL that reports races and other hazards.
        Sanitizer = "sanitizer",
        /// Native code on the host.
        Cpu = "cpu",
        /// NVIDIA's libraries, loaded at run time.
        Cuda = "cuda",
    }
}

/// The family of backends that a kernel is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Platform {
    /// Every wgpu adapter.
    Wgpu,
    /// The `cpu` backend.
    Cpu,
    /// The `cuda` backend.
    Cuda,
}

impl Backend {
    /// The kernels that this backend runs.
    pub fn platform(self) -> Platform {
        match self {
            Self::Cpu => Platform::Cpu,
            Self::Cuda => Platform::Cuda,
            Self::Vulkan
            | Self::Gl
            | Self::Metal
            | Self::Dx12
            | Self::Browser
            | Self::Sanitizer => Platform::Wgpu,
        }
    }

    /// Whether it runs WGSL on a driver that wgpu loads.
    pub fn is_wgpu_driver(self) -> bool {
        matches!(self, Self::Vulkan | Self::Gl | Self::Metal | Self::Dx12)
    }
}

named_enum! {
    /// Which limits and features a wgpu device is opened with.
    pub enum Limits as "limits setting" {
        /// All that the adapter offers.
        Native = "native",
        /// WebGPU's default limits, and no optional features.
        Default = "default",
    }
}

named_enum! {
    /// How a kernel deals its work to threads.
    pub enum Schedule as "schedule" {
        /// A row is never split between workgroups.
        RowBased = "row_based",
        /// Equal shares of the work, wherever rows begin and end.
        MergePath = "merge_path",
    }
}
