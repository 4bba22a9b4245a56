//! One number of a buffer across the targets, as it is shown.

use kerf_model::{Doubt, Scalar};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    Same,
    Wrong,
    /// It differs from another, and nothing says which is right.
    Disputed,
    /// It differs, perhaps legally.
    Undecided,
    /// It differs, within what is allowed.
    Within,
    /// The language leaves it to the target.
    Open,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cell {
    /// In the buffer's type.
    pub value: String,
    pub hex: String,
    pub mark: Mark,
    /// For `ref` or a script's expectation, the other values that are right too, such as `1.5 to 1.5000001`.
    pub allowed: Option<String>,
    /// For `ref`, why any other value may be right too.
    pub open: Option<Doubt>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// Buffer, index and field, such as `cells[3].mass`.
    pub path: String,
    pub offset: u64,
    pub scalar: Scalar,
    /// `None` where the `expect` says nothing.
    pub cells: Vec<Option<Cell>>,
}

/// How a number looks in a picture. Of several, the latest kind stands for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shade {
    /// The `expect` says nothing of it.
    Blank,
    Exact,
    Bounded,
    Open,
    Undecided,
    Disputed,
    Wrong,
}
