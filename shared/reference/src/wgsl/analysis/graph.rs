//! The graph of the uniformity analysis. An edge says that its source is uniform only if its target is.

pub type Node = usize;

#[derive(Default)]
pub struct Graph {
    targets: Vec<Vec<Node>>,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    pub fn fresh(&mut self) -> Node {
        self.targets.push(Vec::new());
        self.targets.len() - 1
    }

    pub fn link(&mut self, source: Node, target: Node) {
        if self.targets[source].last() != Some(&target) {
            self.targets[source].push(target);
        }
    }

    /// A node that is uniform if both are.
    pub fn both(&mut self, a: Node, b: Node) -> Node {
        if a == b {
            return a;
        }
        self.targets.push(vec![a, b]);
        self.targets.len() - 1
    }

    pub fn reversed(&self) -> Self {
        let mut reversed = Self { targets: vec![Vec::new(); self.len()] };
        for (source, targets) in self.targets.iter().enumerate() {
            targets.iter().for_each(|&target| reversed.link(target, source));
        }
        reversed
    }

    /// For each node, whether a path leads to it from any of `starts`.
    pub fn reachable(&self, starts: impl IntoIterator<Item = Node>) -> Vec<bool> {
        let mut reached = vec![false; self.len()];
        let mut pending: Vec<_> = starts.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                pending.extend(&self.targets[node]);
            }
        }
        reached
    }
}
