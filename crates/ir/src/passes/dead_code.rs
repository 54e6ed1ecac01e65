//! Removes what nothing observes. A `Loop` always stays, since it may not end.

use crate::graph::{Graph, Node, Nodes};
use crate::{Block, Kernel, Op, Space, Stmt, StmtKind, Var};

/// Runs the pass.
pub fn run(kernel: &mut Kernel) {
    kernel.with_body(|kernel, body| {
        let (graph, nodes) = Graph::of(kernel);
        let mut needs = Needs {
            kernel,
            graph,
            nodes,
            stmts: Vec::new(),
            sets: Vec::new(),
            unread: vec![None; kernel.vars.len()],
            last_read: vec![0; kernel.vars.len()],
            jumps: 0,
            outer_loop: None,
        };
        needs.block(body, nodes.root);
        for set in needs.sets.iter().filter(|set| !set.is_overwritten) {
            if needs.last_read[set.var.index()] > set.earliest_reader {
                needs.graph.add_edge(nodes.vars + set.var.index(), set.node);
            }
        }
        let is_needed = needs.graph.reach(nodes.root);
        sweep(body, &mut needs.stmts.iter().map(|&node| is_needed[node]));
    });
}

fn sweep(block: &mut Block, is_needed: &mut impl Iterator<Item = bool>) {
    block.retain_mut(|stmt| {
        let keep = is_needed.next() == Some(true);
        stmt.kind.blocks_mut().for_each(|inner| sweep(inner, is_needed));
        keep
    });
}

struct Set {
    var: Var,
    node: Node,
    /// The statement round it, and the jumps before it.
    place: (Node, usize),
    /// Only reads after this position can see it.
    earliest_reader: usize,
    is_overwritten: bool,
}

/// An edge says that its end is needed if its start is.
struct Needs<'k> {
    kernel: &'k Kernel,
    graph: Graph,
    nodes: Nodes,
    /// The node of each statement, in the order of a walk.
    stmts: Vec<Node>,
    sets: Vec<Set>,
    /// For each variable, its latest entry in `sets`, unless it has been read since.
    unread: Vec<Option<usize>>,
    last_read: Vec<usize>,
    jumps: usize,
    /// The position of the outermost enclosing loop.
    outer_loop: Option<usize>,
}

impl Needs<'_> {
    fn block(&mut self, block: &[Stmt], parent: Node) {
        // The arms of an `If` are told apart by nodes of their own.
        let own = self.graph.add_node();
        self.graph.add_edge(own, parent);
        block.iter().for_each(|stmt| self.stmt(&stmt.kind, own));
    }

    fn stmt(&mut self, kind: &StmtKind, parent: Node) {
        let Nodes { vars, memories, labels, root } = self.nodes;
        let node = match *kind {
            StmtKind::Let(value) => value.index(),
            StmtKind::Block { label, .. } | StmtKind::Loop { label, .. } | StmtKind::For { label, .. } => {
                labels + label.index()
            }
            _ => self.graph.add_node(),
        };
        self.stmts.push(node);
        let position = self.stmts.len();
        self.graph.add_edge(node, parent);
        kind.for_each_operand(|operand| self.graph.add_edge(node, operand.index()));
        match *kind {
            StmtKind::Let(value) => {
                let op = self.kernel.op(value);
                op.for_each_operand(|operand| self.graph.add_edge(node, operand.index()));
                match *op {
                    Op::Get(var) => {
                        (self.unread[var.index()], self.last_read[var.index()]) = (None, position);
                        self.graph.add_edge(node, vars + var.index());
                    }
                    Op::Load(address) => self.graph.add_edge(node, memories + address.memory.index()),
                    _ if op.has_effect() => self.graph.add_edge(root, node),
                    _ => {}
                }
            }
            StmtKind::Set(var, _) => {
                let place = (parent, self.jumps);
                if let Some(earlier) = self.unread[var.index()].replace(self.sets.len()) {
                    self.sets[earlier].is_overwritten = self.sets[earlier].place == place;
                }
                let earliest_reader = self.outer_loop.unwrap_or(position);
                self.sets.push(Set { var, node, place, earliest_reader, is_overwritten: false });
            }
            StmtKind::Store(address, _) => match self.kernel.memories[address.memory].space {
                Space::Private { .. } => self.graph.add_edge(memories + address.memory.index(), node),
                _ => self.graph.add_edge(root, node),
            },
            StmtKind::If { .. } | StmtKind::Block { .. } => kind.blocks().for_each(|inner| self.block(inner, node)),
            StmtKind::Loop { ref body, .. } | StmtKind::For { ref body, .. } => {
                if matches!(kind, StmtKind::Loop { .. }) {
                    self.graph.add_edge(root, node);
                }
                let outer = self.outer_loop;
                self.outer_loop.get_or_insert(position);
                self.block(body, node);
                self.outer_loop = outer;
            }
            StmtKind::Break(label) | StmtKind::Continue(label) => {
                self.jumps += 1;
                self.graph.add_edge(labels + label.index(), node);
            }
            StmtKind::Return | StmtKind::Check { .. } | StmtKind::Barrier | StmtKind::Fence => {
                self.graph.add_edge(root, node);
            }
        }
    }
}
