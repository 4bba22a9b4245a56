//! `OpType...`

use super::{Lowering, Step};
use crate::limits;
use crate::spirv::fault::{Result, ensure, invalid, unsupported, within};
use crate::spirv::math::{Class, integer};
use crate::spirv::types::{Image, Kind, Part, Sequence, Ty};
use kerf_model::Scalar;
use rspirv::spirv::{Decoration, Dim, ImageFormat, Op as Spv, StorageClass};

impl Lowering<'_> {
    pub(super) fn declare_type(&mut self, step: Step) -> Result<()> {
        let id = if step.op == Spv::TypeForwardPointer { step.operand(0)? } else { step.id };
        let is_packed = self.outline.annotations.has(id, Decoration::CPacked);
        let kind = match step.op {
            Spv::TypeVoid => Kind::Void,
            Spv::TypeBool => Kind::Scalar(Scalar::Bool),
            Spv::TypeInt => match (step.operand(0)?, step.operand(1)?) {
                (_, 2..) => invalid!("has a signedness that is neither 0 nor 1"),
                (bits @ (8 | 16 | 32 | 64), sign) => Kind::Scalar(integer(bits as usize / 8, sign == 1)),
                (bits, _) => unsupported!("integers of {bits} bits"),
            },
            Spv::TypeFloat => match Scalar::float_of_bits(step.operand(0)?.into()) {
                Some(scalar) if step.operands.len() == 1 => Kind::Scalar(scalar),
                _ => unsupported!("floats other than IEEE 754's of 16, 32 and 64 bits"),
            },
            Spv::TypeVector | Spv::TypeMatrix => self.vector_or_matrix(step)?,
            Spv::TypeArray | Spv::TypeRuntimeArray => self.array(step)?,
            Spv::TypeStruct => self.structure(step, is_packed)?,
            Spv::TypeForwardPointer => Kind::Pointer { class: storage_class(step.operand(1)?)?, pointee: None },
            Spv::TypeUntypedPointerKHR => Kind::Pointer { class: storage_class(step.operand(0)?)?, pointee: None },
            Spv::TypePointer => {
                Kind::Pointer { class: storage_class(step.operand(0)?)?, pointee: Some(self.ty(step.operand(1)?)?) }
            }
            Spv::TypeFunction => {
                let parameters = (1..step.operands.len()).map(|at| self.ty(step.operand(at)?));
                Kind::Function { result: self.ty(step.operand(0)?)?, parameters: parameters.collect::<Result<_>>()? }
            }
            Spv::TypeImage => Kind::Image(self.image_type(step)?),
            Spv::TypeSampledImage => match self.types[self.ty(step.operand(0)?)?].kind {
                Kind::Image(image) => Kind::Image(image),
                _ => invalid!("needs an image type"),
            },
            Spv::TypeEvent => Kind::Event,
            _ => unsupported!(),
        };
        if let Some(&forward) = self.declared.get(&id) {
            ensure!(matches!(kind, Kind::Pointer { .. }), "declares what was announced as a pointer");
            ensure!(step.op != Spv::TypeForwardPointer, "comes after the type that it announces");
            self.types[forward].kind = kind;
        } else {
            let ty = self.types.add(id, kind, is_packed)?;
            self.declared.insert(id, ty);
        }
        Ok(())
    }

    fn vector_or_matrix(&self, step: Step) -> Result<Kind> {
        let (element, count) = (self.ty(step.operand(0)?)?, step.operand(1)?);
        let sequence = Sequence { element, count: Some(count), stride: self.types[element].size };
        if step.op == Spv::TypeVector {
            ensure!(matches!(self.types[element].kind, Kind::Scalar(_)), "needs scalar components");
            ensure!(matches!(count, 2..=4 | 8 | 16), "has {count} components, and not 2, 3, 4, 8 or 16");
            return Ok(Kind::Vector(sequence));
        }
        let (_, rows) = self.shape(element, Class::Float)?;
        ensure!((2..=4).contains(&rows) && (2..=4).contains(&count), "needs 2 to 4 columns of 2 to 4 floats");
        Ok(Kind::Matrix(sequence))
    }

    fn part_type(&self, step: Step, at: usize) -> Result<Ty> {
        let ty = self.ty(step.operand(at)?)?;
        ensure!(!matches!(self.types[ty].kind, Kind::Void | Kind::Function { .. }), "has a part that is not data");
        Ok(ty)
    }

    fn array(&self, step: Step) -> Result<Kind> {
        let element = self.part_type(step, 0)?;
        let stride = self.outline.annotations.get(step.id, Decoration::ArrayStride);
        ensure!(stride != Some(0), "has an `ArrayStride` of 0");
        let stride = stride.unwrap_or(self.types[element].size.max(1));
        within(limits::TYPE_BYTES, stride.into())?;
        if step.op == Spv::TypeRuntimeArray {
            return Ok(Kind::Array(Sequence { element, count: None, stride }));
        }
        let length = step.operand(1)?;
        let mut count = self.constant(length)?;
        // The default of a specialization constant need not make sense if no pipeline uses it.
        if self.supply.is_none() && self.outline.definition(length).is_some_and(|it| it.op != Some(Spv::Constant)) {
            count = count.max(1);
        }
        ensure!(count > 0, "has a length of {count}");
        within(limits::TYPE_BYTES, (count as u64).saturating_mul(stride.into()))?;
        Ok(Kind::Array(Sequence { element, count: Some(count as u32), stride }))
    }

    fn structure(&mut self, step: Step, is_packed: bool) -> Result<Kind> {
        let (mut members, mut end, mut numbers) = (Vec::new(), 0u64, 0);
        for at in 0..step.operands.len() {
            let decoration = |decoration| self.outline.annotations.of_member(step.id, at as u32, decoration);
            let mut ty = self.part_type(step, at)?;
            ensure!(self.types[ty].is_sized || at + 1 == step.operands.len(), "has a runtime array before its end");
            if let Some(stride) = decoration(Decoration::MatrixStride) {
                ensure!(stride > 0, "has a `MatrixStride` of 0");
                self.effort.spend(kerf_model::limits::NESTING.most)?;
                ty = self.types.with_matrix_layout(ty, stride, decoration(Decoration::RowMajor).is_some())?;
            }
            let align = if is_packed { 1 } else { self.types[ty].align };
            let offset = decoration(Decoration::Offset).map_or(end.next_multiple_of(align.into()), u64::from);
            members.push(Part { ty, offset: offset as u32, first_number: numbers });
            (end, numbers) = (offset + u64::from(self.types[ty].size), numbers + self.types[ty].numbers);
            within(limits::TYPE_BYTES, end.max(numbers as u64))?;
        }
        Ok(Kind::Struct(members))
    }

    fn image_type(&self, step: Step) -> Result<Image> {
        let (Some(dim), Some(format)) = (Dim::from_u32(step.operand(1)?), ImageFormat::from_u32(step.operand(6)?))
        else {
            unsupported!()
        };
        let (is_arrayed, is_storage) = (step.operand(3)? != 0, step.operand(5)? == 2);
        let Kind::Scalar(channel @ (Scalar::F32 | Scalar::I32 | Scalar::U32)) =
            self.types[self.ty(step.operand(0)?)?].kind
        else {
            unsupported!("images whose channels are not of 32 bits")
        };
        match (dim, is_arrayed) {
            _ if step.operand(4)? != 0 => unsupported!("multisampled images"),
            (Dim::Dim1D | Dim::Dim3D, false) | (Dim::Dim2D, _) => {}
            (_, false) => unsupported!("images of the kind `{dim:?}`"),
            (_, true) => unsupported!("arrayed images of the kind `{dim:?}`"),
        }
        Ok(Image { channel, dim, is_arrayed, is_storage, format })
    }
}

fn storage_class(word: u32) -> Result<StorageClass> {
    use StorageClass::*;
    match StorageClass::from_u32(word) {
        Some(
            class @ (UniformConstant | Input | Uniform | Workgroup | CrossWorkgroup | Private | Function | Generic
            | PushConstant | Image | StorageBuffer),
        ) => Ok(class),
        Some(class) => unsupported!("the storage class `{class:?}`"),
        None => unsupported!("storage class {word}"),
    }
}
