//! Reachability, which is all that some analyses need.

use crate::Kernel;

/// A node of a [`Graph`].
pub(crate) type Node = usize;

/// Where the nodes of each of a kernel's arenas start. Its values come first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Nodes {
    pub vars: Node,
    pub memories: Node,
    pub labels: Node,
    /// The one that paths start from.
    pub root: Node,
}

/// A directed graph.
pub(crate) struct Graph {
    len: usize,
    edges: Vec<(Node, Node)>,
}

impl Graph {
    /// A graph with no edges, and a node for each value, variable, memory and label.
    pub fn of(kernel: &Kernel) -> (Self, Nodes) {
        let vars = kernel.values.len();
        let memories = vars + kernel.vars.len();
        let labels = memories + kernel.memories.len();
        let root = labels + kernel.labels.len();
        (Self { len: root + 1, edges: Vec::new() }, Nodes { vars, memories, labels, root })
    }

    pub fn add_node(&mut self) -> Node {
        self.len += 1;
        self.len - 1
    }

    pub fn add_edge(&mut self, from: Node, to: Node) {
        self.edges.push((from, to));
    }

    /// Whether there is a path from `root` to each node.
    pub fn reach(&self, root: Node) -> Vec<bool> {
        // The edges that leave a node form a linked list.
        let mut first = vec![None; self.len];
        let next: Vec<_> = self.edges.iter().enumerate().map(|(edge, &(from, _))| first[from].replace(edge)).collect();
        let mut reached = vec![false; self.len];
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                pending.extend(std::iter::successors(first[node], |&edge| next[edge]).map(|edge| self.edges[edge].1));
            }
        }
        reached
    }
}
