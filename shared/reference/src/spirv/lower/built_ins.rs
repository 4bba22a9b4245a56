//! Variables of the class `Input`.

use super::subgroups::lanes_below;
use super::{Form, Item, Located, Lowering, Step};
use crate::ir::{Op, Preset};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, unsupported};
use crate::spirv::math::Class;
use kerf_model::Scalar;
use rspirv::spirv::{BuiltIn, Decoration, StorageClass};

impl Lowering<'_> {
    /// They come after all other declarations, on which the workgroup's size may depend.
    pub(super) fn declare_built_ins(&mut self) -> Located<()> {
        for &position in &self.outline.declarations {
            let id = self.outline.instructions[position].result.unwrap_or(0);
            if self.is_needed(id) && self.variables.get(&id).is_some_and(|it| it.class == StorageClass::Input) {
                self.attempt(position, Self::declare_built_in)?;
            }
        }
        Ok(())
    }

    fn declare_built_in(&mut self, step: Step) -> Result<()> {
        let Some(built_in) = self.outline.annotations.get(step.id, Decoration::BuiltIn).and_then(BuiltIn::from_u32)
        else {
            unsupported!("inputs other than built-in values")
        };
        let (data, words) = (self.variables[&step.id].data, self.built_in(built_in)?);
        let (ty, count) = self.shape(data, Class::Unsigned)?;
        ensure!(count == words.len(), "is `{built_in:?}`, which has {} components", words.len());
        ensure!(ty == Scalar::U32 || self.outline.is_kernel, "is `{built_in:?}`, which has integers of 32 bits");
        let numbers: Vec<_> = words.into_iter().map(|word| self.math(Scalar::U32).convert(word, ty)).collect();
        let place = self.private_place(step.id, data, |_| numbers.clone());
        if let super::Place::Memory { .. } = place {
            self.store(&place, data, &numbers)?;
        }
        self.globals.insert(step.id, Item { ty: step.ty, form: Form::Pointer(place) });
        Ok(())
    }

    pub(super) fn invocations(&self) -> u32 {
        self.workgroup_size.iter().fold(1, |product, &size| product.saturating_mul(size))
    }

    /// As `u32`s.
    fn built_in(&self, built_in: BuiltIn) -> Result<Vec<Number>> {
        let (m, preset) = (self.math(Scalar::U32), |preset| self.code.preset(preset));
        let size = |axis: usize| m.number(self.workgroup_size[axis]);
        let grid = |axis| m.multiply(preset(Preset::WorkgroupCount(axis)), size(axis));
        let global =
            |axis| m.add(m.multiply(preset(Preset::WorkgroupId(axis)), size(axis)), preset(Preset::LocalId(axis)));
        let axes = |of: &dyn Fn(usize) -> Number| (0..3).map(of).collect();
        let lanes =
            |from, to| (0..4).map(|at| m.binary(Op::Xor, lanes_below(m, from, at), lanes_below(m, to, at))).collect();
        let (lane, width) = (|| preset(Preset::SubgroupLane), || preset(Preset::SubgroupSize));
        let next_lane = || m.by(Op::Add, lane(), 1);
        Ok(match built_in {
            BuiltIn::NumWorkgroups => axes(&|axis| preset(Preset::WorkgroupCount(axis))),
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => axes(&size),
            BuiltIn::WorkgroupId => axes(&|axis| preset(Preset::WorkgroupId(axis))),
            BuiltIn::LocalInvocationId => axes(&|axis| preset(Preset::LocalId(axis))),
            BuiltIn::GlobalInvocationId => axes(&global),
            BuiltIn::GlobalSize => axes(&grid),
            BuiltIn::GlobalOffset => axes(&|_| m.whole(0)),
            BuiltIn::LocalInvocationIndex => vec![preset(Preset::LocalIndex)],
            BuiltIn::GlobalLinearId => {
                vec![m.add(m.multiply(m.add(m.multiply(global(2), grid(1)), global(1)), grid(0)), global(0))]
            }
            // It tells how the host spelled the launch, which a case does not say.
            BuiltIn::WorkDim => vec![m.unspecified_if(Number::TRUE, Number::In(self.code.register(m.whole(3))))],
            BuiltIn::DeviceIndex => vec![m.whole(0)],
            // OpenCL counts the invocations that this subgroup has.
            BuiltIn::SubgroupSize if self.outline.is_kernel => {
                let before = m.multiply(preset(Preset::SubgroupId), width());
                vec![m.binary(Op::Min, width(), m.subtract(m.number(self.invocations()), before))]
            }
            BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => vec![width()],
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => vec![preset(Preset::SubgroupCount)],
            BuiltIn::SubgroupId => vec![preset(Preset::SubgroupId)],
            BuiltIn::SubgroupLocalInvocationId => vec![lane()],
            BuiltIn::SubgroupEqMask => lanes(lane(), next_lane()),
            BuiltIn::SubgroupGeMask => lanes(lane(), width()),
            BuiltIn::SubgroupGtMask => lanes(next_lane(), width()),
            BuiltIn::SubgroupLeMask => lanes(m.whole(0), next_lane()),
            BuiltIn::SubgroupLtMask => lanes(m.whole(0), lane()),
            other => unsupported!("the built-in `{other:?}`"),
        })
    }
}
