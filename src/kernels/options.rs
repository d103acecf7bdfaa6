//! What a caller may ask of a plan, and what the plan says that it chose.

/// How to plan. The default lets the plan choose its kernel.
///
/// ```
/// use kernel_assay::kernels::{Options, SpmvVariant};
///
/// assert_eq!(Options::<SpmvVariant>::default(), Options::variant(SpmvVariant::Auto));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options<V> {
    /// The kernel to run.
    pub variant: V,
    /// See [`calls`](Self::calls).
    pub calls: Option<u64>,
    /// See [`reproducible`](Self::reproducible).
    pub is_reproducible: bool,
}

impl<V> Options<V> {
    /// Asks for one kernel by name, such as the one that `kernel-assay matrix` found fastest.
    ///
    /// Only `Auto` and `MergePath` keep under a driver's [loop cap](super::Profile::loop_cap). The
    /// others give wrong results on rows that are long enough to meet it.
    pub fn variant(variant: V) -> Self {
        Self { variant, calls: None, is_reproducible: false }
    }

    /// Says about how many products with a dense operand the plan will make, so that it spends only
    /// as much on analysis as they repay.
    ///
    /// It also lets `Auto` repack the matrix, which the fastest kernels need. The plan then has its
    /// own copy of the values: after changing them, call [`encode_values`](super::Spmv::encode_values).
    #[must_use]
    pub fn calls(self, calls: u64) -> Self {
        Self { calls: Some(calls), ..self }
    }

    /// Rules out the kernels whose sums may differ in their last bits from run to run. Asking for one
    /// of those by name is then an error.
    #[must_use]
    pub fn reproducible(self) -> Self {
        Self { is_reproducible: true, ..self }
    }
}

/// The kernel that a plan runs, and why. It prints as both.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// Its name and any sizes, such as `vector, 8 lanes`.
    pub variant: String,
    /// What decided it, such as `rows are even: the longest has 33 entries, and the mean is 32`.
    pub reason: String,
}

impl Choice {
    pub(super) fn asked_for(name: &str) -> Self {
        Self::new(name, "it was asked for")
    }

    pub(super) fn new(variant: &str, reason: impl Into<String>) -> Self {
        Self { variant: variant.into(), reason: reason.into() }
    }
}

impl std::fmt::Display for Choice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, because {}", self.variant, self.reason)
    }
}

/// Declares an operation's kernels, and `Auto` after them.
macro_rules! variants {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
            /// Whichever suits the matrix and the device.
            #[default]
            Auto,
        }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant,)+ Self::Auto];

            /// The kernel's name in the harness's reports.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                    Self::Auto => "auto",
                }
            }
        }
    };
}
pub(super) use variants;
