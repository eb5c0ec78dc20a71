//! The kernels' vector and bit instructions are all chosen here.
//!
//! A kernel is a closure of plain Rust, which is compiled once for each set of instructions that
//! speeds it up, and once for any processor. The copy to run is picked at run time. All copies give
//! the same bits, since Rust neither fuses nor reorders arithmetic. `docs/performance.md` has the
//! gains. The closure and all that it calls in its loops must be `#[inline(always)]`, or they are
//! compiled only for the plain processor.

/// Says which instructions the kernels may use. It changes their speed, and never a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instructions {
    /// Each kernel uses the fastest that this processor has.
    Best,
    /// Kernels use only what every processor has. Tests compare this with `Best`.
    Portable,
}

/// Defines a method that runs a kernel with the first of the listed sets of features that the
/// processor has. The kernel is passed `Best` if there is such a set, and otherwise `Portable`.
macro_rules! dispatch {
    ($(#[$doc:meta])* $name:ident: $([$($feature:tt),+])or+) => {
        $(#[$doc])*
        #[inline(always)]
        pub(crate) fn $name<T>(self, kernel: impl FnOnce(Self) -> T) -> T {
            $(
                #[cfg(target_arch = "x86_64")]
                if self == Self::Best $(&& is_x86_feature_detected!($feature))+ {
                    $(#[target_feature(enable = $feature)])+
                    fn with_features<T>(kernel: impl FnOnce(Instructions) -> T) -> T {
                        kernel(Instructions::Best)
                    }
                    // SAFETY: the processor has each of the features, as was just checked.
                    return unsafe { with_features(kernel) };
                }
            )+
            kernel(Self::Portable)
        }
    };
}

impl Instructions {
    dispatch! {
        /// Runs a kernel with 256-bit vectors, as the outcomes of sums do.
        with_avx2: ["avx2"]
    }
    dispatch! {
        /// Runs a kernel with the widest vectors, as the random walks do.
        with_widest_vectors: ["avx512vl"] or ["avx2"]
    }
    dispatch! {
        /// Runs a kernel with 256-bit vectors and instructions that count bits, as heap games do.
        with_avx2_and_bits: ["avx2", "bmi1", "bmi2", "popcnt"]
    }
    dispatch! {
        /// Runs a kernel with instructions that count bits, which save a third of the time of
        /// Domineering's bounds.
        with_bits: ["bmi1", "bmi2", "popcnt"]
    }
}
