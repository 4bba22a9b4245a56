//! Reads, writes and sizes of images.

use super::{Form, Lowering, NOTHING, Place, Step};
use crate::ir::{self, Address, Op};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, invalid, unsupported};
use crate::spirv::math::Class::{Any, Signed, Unsigned};
use crate::spirv::outline::Id;
use crate::spirv::texture::dimension;
use crate::spirv::types::{Image, Kind, Ty};
use kerf_model::{Scalar, TexelFormat};
use rspirv::spirv::{ImageOperands, Op as Spv};

/// An image operand, with what the job says of it.
struct Bound {
    image: Image,
    at: Address,
    size: [Number; 3],
    format: TexelFormat,
}

impl Lowering<'_> {
    /// `None` for any other instruction.
    pub(super) fn image_operation(&self, step: Step) -> Option<Result<Form>> {
        Some(match step.op {
            Spv::Image => self.image_of_sampled(step),
            Spv::ImageFetch | Spv::ImageRead => self.read_image(step),
            Spv::ImageWrite => self.write_image(step),
            Spv::ImageTexelPointer => self.texel_pointer(step),
            Spv::ImageQuerySize | Spv::ImageQuerySizeLod => self.image_size(step),
            Spv::ImageQueryLevels => {
                self.image_operand(step).and(self.scalar_result(step, Unsigned)).map(|_| Number::Known(1).into())
            }
            _ => return None,
        })
    }

    fn image_operand(&self, step: Step) -> Result<Bound> {
        let id = step.operand(0)?;
        self.bound(id, self.item(id)?.ty)
    }

    /// `id` is an image of the type `ty`, or a pointer to one.
    fn bound(&self, id: Id, ty: Ty) -> Result<Bound> {
        let (&Kind::Image(image), textures) = (&self.types[ty].kind, &self.resources.textures) else {
            invalid!("needs an image, which {} is not", self.outline.spell(id))
        };
        let Place::Memory { at, .. } = self.target(id)? else { unsupported!("an image in a variable") };
        let candidates: Vec<_> = match textures.contains_key(&at.within) {
            true => vec![at.within],
            false => self.resources.images.iter().filter(|it| it.1 == image).map(|it| it.0).collect(),
        };
        let stand_in = TexelFormat { channels: 1, stored: image.channel, normalized: false, swapped: false };
        let format = candidates.first().map_or(stand_in, |first| textures[first].format);
        if candidates.iter().any(|candidate| textures[candidate].format != format) {
            unsupported!("a choice among images of different formats");
        }
        let along = |axis: usize| {
            self.by_variable(Number::In(at.pointer), &candidates, |it| Number::Known(textures[&it].size[axis].into()))
        };
        Ok(Bound { image, at, size: [0, 1, 2].map(along), format })
    }

    fn image_of_sampled(&self, step: Step) -> Result<Form> {
        let item = self.item(step.operand(0)?)?;
        let kind = &self.types[item.ty].kind;
        ensure!(
            matches!(kind, Kind::Image(_)) && *kind == self.types[step.ty].kind,
            "needs the type of its operand's image"
        );
        Ok(item.form.clone())
    }

    /// The coordinate is the second operand, and `options` start with the mask of image operands.
    fn texel(&self, bound: &Bound, step: Step, options: Step) -> Result<Address> {
        let (given, axes) = (self.lanes(step, 1, Signed)?, dimension(bound.image).axes());
        ensure!(given.numbers.len() >= axes, "needs {axes} coordinates");
        let (m, mut place, mut level, mut next) = (self.math(given.scalar), given.numbers[..axes].to_vec(), None, 1);
        for option in ImageOperands::from_bits_retain(options.operand(0).unwrap_or(0)) {
            match option {
                ImageOperands::LOD => level = Some(self.scalar(options, next, Signed)?),
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    let offset = self.lanes(options, next, Signed)?;
                    for (place, &by) in place.iter_mut().zip(&*offset.numbers) {
                        *place = m.binary(Op::Add, *place, m.of(offset.scalar).convert(by, m.ty));
                    }
                }
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => {}
                ImageOperands::NON_PRIVATE_TEXEL
                | ImageOperands::VOLATILE_TEXEL
                | ImageOperands::SIGN_EXTEND
                | ImageOperands::ZERO_EXTEND
                | ImageOperands::NONTEMPORAL => continue,
                other => unsupported!("the image operand {:#x}", other.bits()),
            }
            next += 1;
        }
        let coordinates: Vec<_> = place.into_iter().map(|number| (self.code.register(number), m.ty)).collect();
        let image = ir::Image { at: bound.at, size: bound.size.map(|size| self.code.register(size)) };
        let level = level.map(|(ty, number)| (self.code.register(number), ty));
        Ok(self.code.builder().texel(image, bound.format, &coordinates, level))
    }

    fn expect_channel(&self, image: Image, ty: Scalar) -> Result<()> {
        ensure!(ty == image.channel, "needs texels of `{}`", image.channel);
        Ok(())
    }

    fn read_image(&self, step: Step) -> Result<Form> {
        let (bound, (ty, count)) = (self.image_operand(step)?, self.shape(step.ty, Any)?);
        ensure!(bound.image.is_storage == (step.op == Spv::ImageRead), "has the wrong kind of image");
        ensure!(count <= 4, "has a result of more than four components");
        self.expect_channel(bound.image, ty)?;
        let at = self.texel(&bound, step, step.after(2))?;
        let channels = self.code.builder().load_texel(at, bound.format);
        Ok(channels[..count].iter().copied().map(Number::In).collect())
    }

    fn write_image(&self, step: Step) -> Result<Form> {
        let (bound, texel) = (self.image_operand(step)?, self.lanes(step, 2, Any)?);
        ensure!(bound.image.is_storage, "needs a storage image");
        self.expect_channel(bound.image, texel.scalar)?;
        let at = self.texel(&bound, step, step.after(3))?;
        let channels = texel.numbers.iter().copied().chain([Number::Unspecified; 3]);
        let channels: Vec<_> = channels.take(4).map(|number| self.code.register(number)).collect();
        self.code.builder().store_texel(at, bound.format, &channels);
        Ok(NOTHING)
    }

    fn texel_pointer(&self, step: Step) -> Result<Form> {
        let id = step.operand(0)?;
        let bound = self.bound(id, self.place(id)?.pointee())?;
        let Some(pointee) = self.pointee(step.ty) else { invalid!("needs a pointer type") };
        ensure!(self.shape(pointee, Any)? == (bound.image.channel, 1), "needs a pointer to `{}`", bound.image.channel);
        if bound.format.channels != 1 || bound.format.stored.size() != 4 {
            unsupported!("atomics on the format `{}`", bound.format);
        }
        Ok(Form::Pointer(Place::Memory { at: self.texel(&bound, step, step.after(3))?, pointee }))
    }

    fn image_size(&self, step: Step) -> Result<Form> {
        let (bound, (ty, count)) = (self.image_operand(step)?, self.shape(step.ty, Unsigned)?);
        ensure!(count == dimension(bound.image).axes(), "needs a result with a component for each axis");
        // An image has one level here.
        let is_missing = match step.op {
            Spv::ImageQuerySizeLod => self.math(Scalar::U32).by(Op::NotEqual, self.word(step, 1)?, 0),
            _ => Number::FALSE,
        };
        let size = |&size| self.math(ty).unspecified_if(is_missing, self.math(Scalar::U32).convert(size, ty));
        Ok(bound.size[..count].iter().map(size).collect())
    }
}
