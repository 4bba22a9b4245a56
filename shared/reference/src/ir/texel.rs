//! Loads and stores of texels, as accesses to the buffer that holds the texture.

use super::{Address, Builder, Index, Instruction, Op, Register, VariableId};
use crate::arithmetic::{Format, Value};
use crate::expand::Scalars;
use crate::ir::Preset;
use kerf_model::{Scalar, TexelFormat, Texture};

/// A texture as registers, since a function may be called with several.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub at: Address,
    pub size: [Register; 3],
}

fn largest(format: TexelFormat) -> f64 {
    (format.stored.mask() >> u32::from(format.stored.is_signed_integer())) as f64
}

/// Where in a texel a channel lies.
fn channel_offset(format: TexelFormat, channel: u32) -> u32 {
    let place = if format.swapped && channel.is_multiple_of(2) { 2 - channel } else { channel };
    place * format.stored.size() as u32
}

impl Builder {
    pub fn image(&mut self, variable: VariableId, texture: &Texture) -> Image {
        Image { at: self.start_of(variable), size: texture.size.map(|size| self.literal(size.into())) }
    }

    fn float(&mut self, number: f64) -> Register {
        self.literal(Format::of(Scalar::F32).encode(number))
    }

    /// `coordinates` are x, then y, then the layer or z, as far as the texture has them, each with its type.
    /// A `level` other than zero is out of bounds like any other coordinate.
    pub fn texel(
        &mut self,
        image: Image,
        format: TexelFormat,
        coordinates: &[(Register, Scalar)],
        level: Option<(Register, Scalar)>,
    ) -> Address {
        let (zero, one) = (self.literal(0), self.literal(1));
        let (mut at, mut place) = (image.at, zero);
        let index = |code: &mut Self, base: Address, (index, ty): (Register, Scalar), stride, length| {
            let to = code.temporary();
            code.emit(Instruction::Index(Index { to, base, index, ty, stride, length }));
            Address { pointer: to, offset: 0, ..base }
        };
        if let Some(level) = level {
            at = index(self, at, level, 0, one);
        }
        // Each coordinate is checked against its own size, without moving the pointer.
        for (&(coordinate, ty), size) in coordinates.iter().zip(image.size).rev() {
            at = index(self, at, (coordinate, ty), 0, size);
            let row = self.apply(Op::Multiply, Scalar::U32, [place, size, place]);
            let coordinate = self.apply(Op::Convert(Scalar::U32), ty, [coordinate; 3]);
            place = self.apply(Op::Add, Scalar::U32, [row, coordinate, row]);
        }
        let texels = self.literal(u32::MAX.into());
        index(self, at, (place, Scalar::U32), format.texel_bytes() as u32, texels)
    }

    /// Red, green, blue and alpha, of the format's channel type.
    pub fn load_texel(&mut self, at: Address, format: TexelFormat) -> [Register; 4] {
        let (ty, seen) = (format.stored, format.channel());
        [0, 1, 2, 3].map(|channel| {
            if channel >= format.channels.into() {
                let one = if seen.is_float() { Format::of(seen).encode(1.0) } else { 1 };
                return self.preset(Preset::Constant(Value::exact(if channel == 3 { one } else { 0 })));
            }
            let to = self.temporary();
            self.emit(Instruction::Load { ty, to, at: Address { offset: channel_offset(format, channel), ..at } });
            let number = self.apply(Op::Convert(seen), ty, [to; 3]);
            if format.normalized { self.normalize(number, largest(format)) } else { number }
        })
    }

    /// The ends of the range are exact, and the rest is as a division gives it.
    fn normalize(&mut self, whole: Register, largest: f64) -> Register {
        let [most, one, least] = [largest, 1.0, -1.0].map(|number| self.float(number));
        let ratio = self.apply(Op::Divide, Scalar::F32, [whole, most, whole]);
        let magnitude = self.apply(Op::Abs, Scalar::F32, [whole; 3]);
        let is_end = self.apply(Op::GreaterEqual, Scalar::F32, [magnitude, most, magnitude]);
        let end = self.apply(Op::Clamp, Scalar::F32, [whole, least, one]);
        self.apply(Op::Select, Scalar::F32, [ratio, end, is_end])
    }

    pub fn store_texel(&mut self, at: Address, format: TexelFormat, texel: &[Register]) {
        let (ty, seen) = (format.stored, format.channel());
        for (channel, &given) in (0..format.channels.into()).zip(texel) {
            let value = if format.normalized {
                let least = if ty.is_signed_integer() { -1.0 } else { 0.0 };
                let [least, one, most] = [least, 1.0, largest(format)].map(|number| self.float(number));
                let clamped = self.apply(Op::Clamp, seen, [given, least, one]);
                let whole = self.apply(Op::QuantizeLoosely, seen, [clamped, most, clamped]);
                // Else a range that is one step too high would wrap, and black would pass for white.
                let highest = largest(format) as i32;
                let lowest = if ty.is_signed_integer() { -highest - 1 } else { 0 };
                let [lowest, highest] = [lowest, highest].map(|end| self.literal(end.cast_unsigned().into()));
                let stored = self.apply(Op::Clamp, Scalar::I32, [whole, lowest, highest]);
                self.apply(Op::Convert(ty), Scalar::I32, [stored; 3])
            } else if ty.is_float() || ty == seen {
                self.apply(Op::Convert(ty), seen, [given; 3])
            } else {
                // Vulkan leaves open what becomes of an integer that the format cannot hold.
                let narrow = self.apply(Op::Convert(ty), seen, [given; 3]);
                let back = self.apply(Op::Convert(seen), ty, [narrow; 3]);
                let overflows = self.apply(Op::NotEqual, seen, [back, given, back]);
                self.apply(Op::UnspecifiedIf, ty, [narrow, narrow, overflows])
            };
            self.emit(Instruction::Store { ty, at: Address { offset: channel_offset(format, channel), ..at }, value });
        }
    }
}
