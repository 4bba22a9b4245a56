//! Statements in which invocations meet. Each has its own memory, and its result is the same in any order.

use super::Writer;
use super::operations::SUBGROUP_ROWS;
use super::statements::Site;
use super::types::{Scalar, Ty};

const COMMUTING: [&str; 7] = ["Add", "Sub", "Max", "Min", "And", "Or", "Xor"];

impl Writer<'_> {
    /// Each invocation writes its own element, and reads another's.
    pub fn exchange(&mut self, _: Site) -> String {
        let (name, copy, shape, size) = (self.name(), self.name(), self.any_shape(0), self.workgroup_size);
        let (value, other) = (self.whole(&shape, 1), self.dice.below(size));
        let neighbour = match size.is_power_of_two() {
            true => format!("lane ^ {other}u"),
            false => format!("{}u - lane", size - 1),
        };
        let (write, barrier, read) = if self.dice.one_in(4) {
            self.bind(&name, "storage, read_write", &format!("array<{shape}, {}>", self.invocations()), None);
            (format!("{name}[id] = {value};"), "storageBarrier();", format!("{name}[id - lane + ({neighbour})]"))
        } else {
            self.declare(&name, format!("var<workgroup> {name}: array<{shape}, {size}>;"));
            let read = match self.dice.one_in(4) {
                true => format!("workgroupUniformLoad(&{name}[{other}])"),
                false => format!("{name}[{neighbour}]"),
            };
            // What is not written must be zero.
            let write = match self.dice.one_in(3) {
                true => format!("if lane != {other}u {{ {name}[lane] = {value}; }}"),
                false => format!("{name}[lane] = {value};"),
            };
            (write, "workgroupBarrier();", read)
        };
        format!("{write}\n{barrier}\nlet {copy} = {read};\n{barrier}\n{}", self.keep_parts(&copy, &shape))
    }

    pub fn atomic(&mut self, site: Site) -> String {
        let (name, ty) = (self.name(), self.dice.pick(&[Scalar::U32, Scalar::I32]).by(1));
        let (operation, value) = (self.dice.pick(&COMMUTING), self.operand(ty, 1));
        match self.dice.below(3) {
            0 if site.is_uniform => {
                self.declare(&name, format!("var<workgroup> {name}: atomic<{ty}>;"));
                let total = self.keep(&format!("atomicLoad(&{name})"), ty);
                format!("atomic{operation}(&{name}, {value});\nworkgroupBarrier();\n{total}\nworkgroupBarrier();")
            }
            1 => self.own_atomic(&name, ty, &value),
            _ => {
                self.bind_atomics(&name, ty, 4);
                format!("atomic{operation}(&{name}[{}], {value});", self.index(4))
            }
        }
    }

    /// No other invocation touches it, so what it returns is defined too.
    fn own_atomic(&mut self, name: &str, ty: Ty, value: &str) -> String {
        self.bind_atomics(name, ty, self.invocations());
        let operation = self.dice.pick(&[&COMMUTING[..], &["Exchange", "Store"]].concat());
        let call = format!("atomic{operation}(&{name}[id], {value})");
        if operation == "Store" { call + ";" } else { self.keep(&call, ty) }
    }

    fn bind_atomics(&mut self, name: &str, ty: Ty, count: usize) {
        let values = format!("u32 = {}", self.edgy_words(count));
        self.bind(name, "storage, read_write", &format!("array<atomic<{ty}>, {count}>"), Some(values));
    }

    pub fn subgroup(&mut self, _: Site) -> String {
        let (name, ty) = (self.name(), self.any_type());
        let Some(value) = self.operation(SUBGROUP_ROWS, ty, 1) else { return String::new() };
        format!("let {name} = {value};\n{}", self.keep(&name, ty))
    }
}
