//! Formulas on whole vectors and matrices. A matrix is its columns, one after another.

use super::{Formula, Scalars};
use crate::ir::Op;

pub fn transpose<N: Copy>(matrix: &[N], rows: usize) -> Vec<N> {
    (0..rows).flat_map(|row| matrix[row..].iter().step_by(rows).copied()).collect()
}

impl<S: Scalars> Formula<'_, S> {
    /// A lone `b` goes with every `a`.
    pub(super) fn pairwise(&mut self, op: Op, a: &[S::Number], b: &[S::Number]) -> Vec<S::Number> {
        a.iter().zip(b.iter().cycle()).map(|(&a, &b)| self.binary(op, a, b)).collect()
    }

    pub(super) fn dot(&mut self, a: &[S::Number], b: &[S::Number]) -> S::Number {
        let products = self.pairwise(Op::Multiply, a, b);
        self.reduce(Op::Add, &products)
    }

    pub(super) fn length(&mut self, a: &[S::Number]) -> S::Number {
        let square = self.dot(a, a);
        self.unary(Op::Sqrt, square)
    }

    pub(super) fn matrix_product(&mut self, rows: usize, a: &[S::Number], b: &[S::Number]) -> Vec<S::Number> {
        let inner = a.len() / rows;
        let by_rows = transpose(a, rows);
        let pairs = b.chunks(inner).flat_map(|column| by_rows.chunks(inner).map(move |row| (row, column)));
        pairs.map(|(row, column)| self.dot(row, column)).collect()
    }

    pub(super) fn cross(&mut self, a: &[S::Number], b: &[S::Number]) -> Vec<S::Number> {
        [(1, 2), (2, 0), (0, 1)].map(|(i, j)| self.determinant(&[a[i], a[j], b[i], b[j]])).into()
    }

    /// By cofactors of the first column.
    pub(super) fn determinant(&mut self, matrix: &[S::Number]) -> S::Number {
        let size = matrix.len().isqrt();
        if size == 1 {
            return matrix[0];
        }
        let term = |formula: &mut Self, row: usize| {
            let minor: Vec<_> = (size..matrix.len()).filter(|at| at % size != row).map(|at| matrix[at]).collect();
            let minor = formula.determinant(&minor);
            formula.binary(Op::Multiply, matrix[row], minor)
        };
        (1..size).fold(term(self, 0), |sum, row| {
            let next = term(self, row);
            self.binary(if row % 2 == 1 { Op::Subtract } else { Op::Add }, sum, next)
        })
    }

    pub(super) fn face_forward(
        &mut self,
        normal: &[S::Number],
        incident: &[S::Number],
        reference: &[S::Number],
    ) -> Vec<S::Number> {
        let dot = self.dot(incident, reference);
        let faces = self.by_number(Op::Less, dot, 0.0);
        let turn = |&x| {
            let negated = self.unary(Op::Negate, x);
            self.ternary(Op::Select, negated, x, faces)
        };
        normal.iter().map(turn).collect()
    }

    pub(super) fn reflect(&mut self, incident: &[S::Number], normal: &[S::Number]) -> Vec<S::Number> {
        let dot = self.dot(normal, incident);
        let twice = self.by_number(Op::Multiply, dot, 2.0);
        let along = self.pairwise(Op::Multiply, normal, &[twice]);
        self.pairwise(Op::Subtract, incident, &along)
    }

    pub(super) fn refract(&mut self, incident: &[S::Number], normal: &[S::Number], ratio: S::Number) -> Vec<S::Number> {
        let cosine = self.dot(normal, incident);
        let cosine_squared = self.binary(Op::Multiply, cosine, cosine);
        let sine_squared = self.one_minus(cosine_squared);
        let bent = self.reduce(Op::Multiply, &[ratio, ratio, sine_squared]);
        let k = self.one_minus(bent);
        let reflects = self.by_number(Op::Less, k, 0.0);
        // The root of a negative `k` is not used, and must not be an error in a const-expression.
        let k = self.by_number(Op::Max, k, 0.0);
        let (root, scaled) = (self.unary(Op::Sqrt, k), self.binary(Op::Multiply, ratio, cosine));
        let factor = self.binary(Op::Add, scaled, root);
        let (onward, along) =
            (self.pairwise(Op::Multiply, incident, &[ratio]), self.pairwise(Op::Multiply, normal, &[factor]));
        let zero = self.number(0.0);
        self.pairwise(Op::Subtract, &onward, &along)
            .into_iter()
            .map(|x| self.ternary(Op::Select, x, zero, reflects))
            .collect()
    }
}
