//! What a language promises about floats. The default is WGSL's, which promises least.

use kerf_model::Scalar;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatRules {
    pub accuracy: Accuracy,
    /// Whether sums and products are done in the order in which they are written.
    pub keeps_order: bool,
    /// Whether a product is rounded before it is added to.
    pub never_fuses: bool,
    /// For `f16`, `f32` and `f64`.
    pub widths: [WidthRules; 3],
}

/// Whose table says how far off division and the elementary functions may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Accuracy {
    #[default]
    Wgsl,
    Vulkan,
    Opencl,
    Ptx,
    /// Nothing is off: the program is to give the bits of one correct target, as an emulator does.
    OneTarget,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WidthRules {
    pub rounding: Rounding,
    pub keeps_subnormals: bool,
    /// Whether infinities, NaN and the sign of a zero are as IEEE 754 has them.
    pub keeps_specials: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    /// Up or down, as the target likes.
    #[default]
    Either,
    Nearest,
    TowardZero,
    Up,
    Down,
}

impl FloatRules {
    #[inline(always)]
    pub fn of(&self, ty: Scalar) -> WidthRules {
        self.widths[ty.size() / 4]
    }

    /// The same, but that this type is rounded that way.
    pub fn rounding(mut self, ty: Scalar, rounding: Rounding) -> Self {
        self.widths[ty.size() / 4].rounding = rounding;
        self
    }
}
