//! Reachability, which is all that some analyses need.

/// A node of a [`Graph`].
pub(crate) type Node = usize;

/// A directed graph.
pub(crate) struct Graph {
    len: usize,
    edges: Vec<(Node, Node)>,
}

impl Graph {
    /// A graph with the nodes `0..len`.
    pub fn new(len: usize) -> Self {
        Self { len, edges: Vec::new() }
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
