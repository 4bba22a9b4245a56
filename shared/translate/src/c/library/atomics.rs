//! Atomic operations. All are relaxed, as WGSL's are.

use super::memory::space_name;
use super::{Helper, Library, Numeric, Value};
use crate::c::code::{Code, list};
use crate::c::{Dialect, Feature};
use naga::{AddressSpace, AtomicFunction as F, BinaryOperator, Handle, Scalar, ScalarKind, Type, UnaryOperator};

/// An atomic in memory.
pub struct Atomic {
    pub place: Code,
    pub scalar: Scalar,
    pub space: AddressSpace,
}

impl Library<'_> {
    /// Calls a helper with the pointer `p` and the operands `a` and `b`.
    fn on_atomic(
        &mut self,
        stem: &str,
        result: String,
        atomic: &Atomic,
        operands: &[Code],
        body: impl FnOnce(&mut Self, Value) -> String,
    ) -> Code {
        if atomic.scalar.width == 8 {
            self.need(Feature::Int64Atomics);
        }
        let ty = self.scalar(atomic.scalar);
        let name = self.helper(&format!("atomic_{stem}_{}_{ty}", space_name(atomic.space)), |this| {
            let pointer = format!("{} p", this.dialect.pointer(&ty, atomic.space));
            let values = ('a'..).take(operands.len()).map(|name| format!("{ty} {name}"));
            let body = body(this, Numeric::from(atomic.scalar).of(Code::atom("a")));
            Helper { result, parameters: list([pointer].into_iter().chain(values)), body }
        });
        Code::call(&name, [&atomic.place.address()].into_iter().chain(operands))
    }

    /// The vendor's function, on `p` seen as a pointer to `as_type`, with the operands and the result cast to match.
    fn vendor_atomic(
        &mut self,
        [cpp, opencl]: [&str; 2],
        atomic: &Atomic,
        as_type: Numeric,
        operands: &[Value],
    ) -> Value {
        let prefix = if atomic.scalar.width == 8 { "atom_" } else { "atomic_" };
        let function = self.dialect.spell(format!("atomic{cpp}"), format!("{prefix}{opencl}"));
        let mut arguments = vec![Code::atom("p")];
        if as_type.scalar != atomic.scalar {
            arguments[0] = arguments[0].cast(&self.dialect.pointer(&self.numeric(as_type), atomic.space));
        }
        arguments.extend(operands.iter().map(|operand| self.bitcast(operand, as_type).code));
        self.bitcast(&as_type.of(Code::call(&function, arguments)), atomic.scalar.into())
    }

    pub fn atomic_load(&mut self, atomic: &Atomic) -> Code {
        let ty = self.scalar(atomic.scalar);
        self.on_atomic("load", ty.clone(), atomic, &[], |this, a| match this.dialect {
            // PTX gives a volatile access the meaning of a relaxed atomic one.
            Dialect::Cuda => format!("return *(volatile {ty}*)p;"),
            Dialect::Hip => "return __hip_atomic_load(p, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);".to_owned(),
            // OpenCL C 1.2 has only atomics that also write.
            Dialect::OpenCl => {
                let zero = this.number(0, a.ty.unsigned().scalar);
                format!("return {};", this.vendor_atomic(["Or", "or"], atomic, zero.ty, &[zero]).code)
            }
        })
    }

    pub fn atomic_store(&mut self, atomic: &Atomic, value: Code) -> Code {
        self.on_atomic("store", "void".to_owned(), atomic, &[value], |this, a| match this.dialect {
            Dialect::Cuda => format!("*(volatile {}*)p = a;", this.scalar(atomic.scalar)),
            Dialect::Hip => "__hip_atomic_store(p, a, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);".to_owned(),
            Dialect::OpenCl => {
                format!("(void){};", this.vendor_atomic(["Exch", "xchg"], atomic, a.ty.unsigned(), &[a]).code)
            }
        })
    }

    /// Gives the old value.
    pub fn atomic_update(&mut self, function: F, atomic: &Atomic, value: Code) -> Code {
        let (stem, spellings) = match function {
            F::Add => ("add", ["Add", "add"]),
            // CUDA subtracts only 32-bit integers, so the negation is added.
            F::Subtract => ("sub", ["Add", "add"]),
            F::And => ("and", ["And", "and"]),
            F::InclusiveOr => ("or", ["Or", "or"]),
            F::ExclusiveOr => ("xor", ["Xor", "xor"]),
            F::Min => ("min", ["Min", "min"]),
            F::Max => ("max", ["Max", "max"]),
            F::Exchange { .. } => ("exchange", ["Exch", "xchg"]),
        };
        let result = self.scalar(atomic.scalar);
        self.on_atomic(stem, result, atomic, &[value], |this, a| {
            let adds_floats = a.ty.scalar.kind == ScalarKind::Float && matches!(function, F::Add | F::Subtract);
            let as_type = if adds_floats || matches!(function, F::Min | F::Max) { a.ty } else { a.ty.unsigned() };
            let operand = if function == F::Subtract { this.unary(UnaryOperator::Negate, a) } else { a };
            if adds_floats && !this.dialect.is_cpp() {
                return this.add_by_retrying(atomic, &operand);
            }
            format!("return {};", this.vendor_atomic(spellings, atomic, as_type, &[operand]).code)
        })
    }

    /// OpenCL C adds floats atomically only by an extension.
    fn add_by_retrying(&mut self, atomic: &Atomic, operand: &Value) -> String {
        let [guess, found] = ["guess", "found"].map(|name| operand.ty.of(Code::atom(name)));
        let sum = self.binary(BinaryOperator::Add, &guess, operand);
        let swap = self.vendor_atomic(["CAS", "cmpxchg"], atomic, Numeric::U32, &[guess.clone(), sum]).code;
        let [guess, found] = [guess, found].map(|value| self.bitcast(&value, Numeric::U32).code);
        format!(
            "f32 guess, found = 0.0f;\n\
             do {{\n  guess = found;\n  found = {swap};\n}} while ({found} != {guess});\n\
             return found;"
        )
    }

    pub fn atomic_compare_exchange(&mut self, result: Handle<Type>, atomic: &Atomic, operands: &[Code; 2]) -> Code {
        let result_name = self.type_name(result);
        self.on_atomic("compare_exchange", result_name, atomic, operands, |this, a| {
            let b = a.ty.of(Code::atom("b"));
            let old = this.vendor_atomic(["CAS", "cmpxchg"], atomic, a.ty.unsigned(), &[a, b]).code;
            let outcome = this.compose(result, &[Code::atom("old"), Code::atom("old == a")]);
            format!("const {} old = {old};\nreturn {outcome};", this.scalar(atomic.scalar))
        })
    }
}
