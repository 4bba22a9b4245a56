//! The program of one pass: its rules, its arguments and the code that starts it.

use super::channels::Channel;
use super::{Located, Lowering};
use crate::arithmetic::Value;
use crate::ir::{Accuracy, FloatRules, Home, Instruction, Program, Rounding, VariableId};
use crate::spirv::code::Number;
use crate::spirv::fault::{Fault, Result, ensure, invalid, unsupported};
use crate::spirv::outline::{EntryPoint, Id};
use crate::spirv::reach::Reach;
use crate::spirv::types::Kind;
use kerf_model::{Argument, Job, Pass, Scalar};
use rspirv::spirv::{ExecutionMode, FPFastMathMode, StorageClass};
use std::collections::HashSet;

/// What a pass gives its entry point.
pub struct Supply<'a> {
    pub job: &'a Job,
    pub pass: &'a Pass,
    pub entry: &'a EntryPoint<'a>,
    /// The declarations that the entry point reaches.
    pub used: HashSet<Id>,
    fast_math: FPFastMathMode,
}

impl<'a> Supply<'a> {
    pub fn new(job: &'a Job, pass: &'a Pass, entry: &'a EntryPoint<'a>, reach: Reach) -> Self {
        let fast_math = FPFastMathMode::from_bits_truncate(reach.fast_math);
        Self { job, pass, entry, used: reach.declarations.into_iter().collect(), fast_math }
    }
}

impl Lowering<'_> {
    pub fn program(mut self, supply: &Supply, is_observed: bool) -> Located<Program> {
        let (outline, entry) = (self.outline, supply.entry);
        let at_entry = |fault| outline.locate(fault, entry.position);
        self.code.builder().is_observed = is_observed;
        self.workgroup_size = self.launched_workgroup_size(supply).map_err(at_entry)?;
        self.end_prologue()?;
        for id in outline.call_order([entry.function]) {
            self.function(id)?;
        }
        self.frame = None;
        self.code.builder().span = outline.span(entry.position);
        let start = self.code.label();
        self.code.place(start);
        self.start(supply).map_err(at_entry)?;
        let (floats, workgroup_size) = (self.float_rules(supply), self.workgroup_size);
        let mut program = self.code.finish();
        (program.start, program.grain) = (program.address(start), grain(&program));
        (program.floats, program.workgroup_size) = (floats, workgroup_size);
        Ok(program)
    }

    pub(super) fn end_prologue(&mut self) -> Located<()> {
        self.declare_built_ins()?;
        self.code.emit(Instruction::Return);
        self.code.end_function();
        Ok(())
    }

    fn launched_workgroup_size(&self, supply: &Supply) -> Result<[u32; 3]> {
        let launched = supply.pass.launch.as_ref().map(|launch| launch.workgroup_size);
        match (self.declared_workgroup_size(supply.entry)?, launched) {
            (Some(own), Some(launched)) if own != launched => invalid!("needs the workgroup size {own:?}"),
            (Some(size), _) | (_, Some(size)) => Ok(size),
            (None, None) => invalid!("leaves its workgroup size to the launch"),
        }
    }

    fn start(&mut self, supply: &Supply) -> Result<()> {
        let id = supply.entry.function;
        let callee = self.callees.get(&id).cloned().ok_or_else(|| self.missing(id, "a function"))?;
        let arguments = supply.pass.launch.as_ref().map_or(&[][..], |launch| &launch.arguments);
        let (given, wanted) = (arguments.len(), callee.parameters.len());
        ensure!(given == wanted, "has {wanted} parameters, and is given {given} arguments");
        self.code.emit(Instruction::Call(self.prologue));
        let positions = &self.outline.functions[&id].parameters;
        for ((channel, argument), &position) in callee.parameters.iter().zip(arguments).zip(positions) {
            let name = self.outline.title(self.outline.instructions[position].result.unwrap_or(0));
            let numbers = self.argument(supply, channel, argument, name)?;
            self.code.assign(&channel.registers, &numbers);
        }
        self.code.emit(Instruction::Call(callee.start));
        self.code.emit(Instruction::Return);
        Ok(())
    }

    fn argument(
        &mut self,
        supply: &Supply,
        channel: &Channel,
        argument: &Argument,
        name: String,
    ) -> Result<Vec<Number>> {
        let misfit = || Fault::Invalid(format!("is given an argument that does not fit its parameter {name}"));
        let variable = match (&self.types[channel.ty].kind, argument) {
            (Kind::Pointer { class: StorageClass::Function, .. }, Argument::Value(bytes)) => self.copy_of(name, bytes),
            (Kind::Pointer { class: StorageClass::Workgroup, .. }, Argument::Local) => {
                let size = supply.pass.launch.as_ref().map_or(0, |launch| launch.shared_bytes);
                self.code.variable(name, size as usize, Home::Workgroup { zeroed: false })
            }
            (Kind::Pointer { .. }, &Argument::Buffer(index)) => self.buffer(supply.job, index)?,
            (_, Argument::Value(_)) if self.types[channel.ty].has_pointers => unsupported!("a pointer given as bytes"),
            (_, Argument::Value(bytes)) => {
                let read = |(offset, ty): (u32, Scalar)| ty.read(bytes, offset as usize).map(Number::Known);
                return self.types.leaves(channel.ty).into_iter().map(read).collect::<Option<_>>().ok_or_else(misfit);
            }
            _ => return Err(misfit()),
        };
        channel.within.into_iter().for_each(|group| self.code.include(group, variable));
        Ok(vec![Number::In(self.code.start_of(variable).pointer)])
    }

    /// A structure that is passed by value, which each invocation may change.
    fn copy_of(&self, name: String, bytes: &[u8]) -> VariableId {
        let numbers = bytes.iter().enumerate().map(|(at, &byte)| (at, Scalar::U8, Value::exact(byte.into())));
        let table = self.code.variable(name.clone(), bytes.len(), Home::Table(numbers.collect()));
        let own = self.code.variable(name, bytes.len(), Home::Private);
        self.copy_bytes(self.code.start_of(own), self.code.start_of(table), bytes.len() as u32);
        own
    }

    fn float_rules(&self, supply: &Supply) -> FloatRules {
        let modes = || self.outline.modes(supply.entry.function);
        let mut rules = FloatRules { accuracy: Accuracy::Vulkan, ..FloatRules::default() };
        let has_default = modes().any(|(mode, _)| mode == ExecutionMode::FPFastMathDefault);
        let allows = |flags| has_default || supply.fast_math.intersects(flags | FPFastMathMode::FAST);
        let drops_specials = allows(FPFastMathMode::NOT_NAN | FPFastMathMode::NOT_INF | FPFastMathMode::NSZ);
        if self.outline.is_kernel {
            rules.accuracy = Accuracy::Opencl;
            rules.keeps_order = !allows(FPFastMathMode::ALLOW_REASSOC | FPFastMathMode::ALLOW_TRANSFORM);
            rules.never_fuses = !allows(FPFastMathMode::ALLOW_CONTRACT)
                && modes().any(|(mode, _)| mode == ExecutionMode::ContractionOff);
            rules.widths.iter_mut().for_each(|width| width.keeps_specials = !drops_specials);
            // A device may round `half` towards zero, and flush all but `double`.
            let [_, single, double] = &mut rules.widths;
            (single.rounding, double.rounding, double.keeps_subnormals) = (Rounding::Nearest, Rounding::Nearest, true);
        }
        for (mode, instruction) in modes() {
            let Some(ty) = instruction.word(2).and_then(|bits| Scalar::float_of_bits(bits.into())) else { continue };
            let width = &mut rules.widths[ty.size() / 4];
            match mode {
                ExecutionMode::DenormPreserve => width.keeps_subnormals = true,
                ExecutionMode::DenormFlushToZero => width.keeps_subnormals = false,
                ExecutionMode::SignedZeroInfNanPreserve => width.keeps_specials = !drops_specials,
                ExecutionMode::RoundingModeRTE => width.rounding = Rounding::Nearest,
                ExecutionMode::RoundingModeRTZ => width.rounding = Rounding::TowardZero,
                _ => {}
            }
        }
        rules
    }
}

/// The largest of 1, 2 and 4 that divides every size, offset and stride.
fn grain(program: &Program) -> usize {
    let distances = |instruction: &Instruction| match instruction {
        Instruction::Index(step) => (step.base.offset | step.stride) as usize,
        Instruction::Offset { base, stride, .. } => (base.offset | stride) as usize,
        Instruction::Point { at, .. } => at.offset as usize,
        _ => instruction.addresses().fold(0, |bits, (at, size)| bits | at.offset as usize | size),
    };
    1 << program.code.iter().map(distances).fold(4, |all, bits| all | bits).trailing_zeros()
}
