//! Matrix arithmetic, column by column.

use super::types::elements;
use super::{Helper, Library, Numeric, Value};
use crate::c::code::{Code, list};
use naga::{BinaryOperator as Op, TypeInner};

/// An operand or the result of a matrix operation: a matrix, vector or scalar.
pub struct Matrix<'a> {
    pub ty: &'a TypeInner,
    pub code: Code,
}

impl Matrix<'_> {
    /// A vector or a scalar is its own only column.
    fn columns(&self) -> Vec<Value> {
        let TypeInner::Matrix { columns, rows, scalar } = *self.ty else {
            return Numeric::from_type(self.ty).map(|ty| ty.of(self.code.clone())).into_iter().collect();
        };
        let ty = Numeric { scalar, size: rows.into() };
        let column = |index| self.code.member("column").index(index);
        (0..u8::from(columns))
            .map(|index| ty.of(if ty.size == 3 { column(index).member("value") } else { column(index) }))
            .collect()
    }
}

impl Library<'_> {
    /// Calls a helper that makes the result's columns from those of the operands.
    fn by_columns(
        &mut self,
        stem: &str,
        result: &TypeInner,
        operands: &[Matrix],
        make: impl FnOnce(&mut Self, &[Vec<Value>]) -> Vec<Value>,
    ) -> Code {
        let types: Vec<String> = operands.iter().map(|operand| self.unnamed_type(operand.ty)).collect();
        let name = self.helper(&format!("{stem}_{}", types.join("_")), |this| {
            let parameters = operands.iter().zip('a'..).map(|(it, name)| Matrix { ty: it.ty, code: Code::atom(name) });
            let columns = make(this, &parameters.map(|parameter| parameter.columns()).collect::<Vec<_>>());
            let result = this.unnamed_type(result);
            let codes: Vec<Code> = columns.iter().map(|column| column.code.clone()).collect();
            let value = match &codes[..] {
                [only] => only.clone(),
                _ => this.dialect.aggregate(&result, &elements(&codes, columns[0].ty.size == 3)),
            };
            let parameters = list(types.iter().zip('a'..).map(|(ty, name)| format!("{ty} {name}")));
            Helper { result, parameters, body: format!("return {value};") }
        });
        Code::call(&name, operands.iter().map(|operand| &operand.code))
    }

    pub fn matrix_binary(&mut self, op: Op, result: &TypeInner, operands: &[Matrix; 2]) -> Code {
        let stem = match op {
            Op::Add => "add",
            Op::Subtract => "sub",
            Op::Multiply => "mul",
            _ => return self.refuse("a comparison of matrices"),
        };
        self.by_columns(stem, result, operands, |this, it| match (&it[0][..], &it[1][..]) {
            ([scalar], columns) | (columns, [scalar]) if scalar.ty.size == 1 => {
                columns.iter().map(|column| this.binary(op, column, scalar)).collect()
            }
            ([row], columns) => {
                let dots = columns.iter().map(|column| this.dot(row, column)).collect();
                vec![this.vector(dots)]
            }
            (left, right) if op == Op::Multiply => right
                .iter()
                .map(|weights| this.sum_of_products(left.iter().cloned().zip(weights.components())))
                .collect(),
            (left, right) => left.iter().zip(right).map(|(left, right)| this.binary(op, left, right)).collect(),
        })
    }

    pub fn matrix_convert(&mut self, result: &TypeInner, to: naga::Scalar, matrix: Matrix) -> Code {
        let stem = format!("{}_from", self.unnamed_type(result));
        self.by_columns(&stem, result, &[matrix], |this, it| {
            it[0].iter().map(|column| this.convert(column, to)).collect()
        })
    }

    pub fn transpose(&mut self, result: &TypeInner, matrix: Matrix) -> Code {
        self.by_columns("transpose", result, &[matrix], |this, it| {
            let row = |index| it[0].iter().map(|column| column.component(index)).collect();
            (0..it[0][0].ty.size).map(|index| this.vector(row(index))).collect()
        })
    }

    pub fn determinant(&mut self, result: &TypeInner, matrix: Matrix) -> Code {
        self.by_columns("determinant", result, &[matrix], |this, it| {
            vec![this.minor(&it[0], &(0..it[0][0].ty.size).collect::<Vec<_>>())]
        })
    }

    /// The determinant of these columns and rows, expanded along the first column.
    fn minor(&mut self, columns: &[Value], rows: &[u8]) -> Value {
        let term = |this: &mut Self, row: u8| {
            let others: Vec<u8> = rows.iter().copied().filter(|&other| other != row).collect();
            if others.is_empty() {
                return columns[0].component(row);
            }
            let minor = this.minor(&columns[1..], &others);
            this.binary(Op::Multiply, &columns[0].component(row), &minor)
        };
        let mut sum = term(self, rows[0]);
        for (&row, op) in rows[1..].iter().zip([Op::Subtract, Op::Add, Op::Subtract]) {
            let next = term(self, row);
            sum = self.binary(op, &sum, &next);
        }
        sum
    }
}
