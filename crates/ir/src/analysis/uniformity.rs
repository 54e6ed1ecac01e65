//! What is the same for all the items of a group, or of a subgroup.

use super::subgroups::Alignment;
use crate::graph::{Graph, Node, Nodes};
use crate::{Builtin, Kernel, Label, Location, Memory, Op, Space, Stmt, StmtKind, SubgroupOp, Value, Var, find};

/// Which values, variables and control flow are the same across a group, or across each subgroup.
///
/// Picture a group's items in lock step, with those that returned or faulted gone for good. Control
/// flow is uniform at a statement if all the others run it together or none does. A value is uniform
/// if the items that compute it together get the same result, even if they are not the whole group.
#[derive(Clone, Debug)]
pub struct Uniformity {
    varies: Vec<bool>,
    nodes: Nodes,
    /// The control flow of each statement, by index.
    controls: Vec<Node>,
}

impl Uniformity {
    /// Analyses a kernel, for its groups.
    pub fn of(kernel: &Kernel) -> Self {
        Self::new(kernel, Among::Group)
    }

    /// Analyses a kernel, for its subgroups. All that is uniform in a group is so in them too.
    pub fn in_subgroups(kernel: &Kernel) -> Self {
        Self::new(kernel, Among::Subgroup(Alignment::of(kernel)))
    }

    /// Analyses a kernel, for the items that have one place in groups that follow one another along a dimension.
    /// Here control flow varies in the whole of a statement that some of them leave early.
    pub fn across_groups(kernel: &Kernel, dimension: u8) -> Self {
        Self::new(kernel, Among::Groups(dimension))
    }

    fn new(kernel: &Kernel, among: Among<'_>) -> Self {
        // The root is the source of all variation.
        let (graph, nodes) = Graph::of(kernel);
        let controls = vec![nodes.root; kernel.stmts.len()];
        let mut causes = Causes { kernel, among, nodes, graph, controls, jumps: Vec::new() };
        for (value, def) in kernel.values.iter() {
            if matches!(def.op, Op::Builtin(builtin) if causes.among.differ_in(kernel, builtin)) {
                causes.graph.add_edge(nodes.root, value.index());
            }
        }
        let entry = causes.join([]);
        causes.block(&kernel.body, entry);
        Self { varies: causes.graph.reach(nodes.root), nodes, controls: causes.controls }
    }

    /// Whether the value is uniform. A load from a uniform address is, if the memory is.
    pub fn is_uniform(&self, value: Value) -> bool {
        !self.varies[value.index()]
    }

    /// Whether the variable always holds the same in every item: it is only set to uniform values,
    /// in uniform control flow.
    pub fn is_uniform_var(&self, var: Var) -> bool {
        !self.varies[self.nodes.vars + var.index()]
    }

    /// Whether each item's own copy of the memory holds the same, or there is only one.
    pub fn is_uniform_memory(&self, memory: Memory) -> bool {
        !self.varies[self.nodes.memories + memory.index()]
    }

    /// Whether each `Break` and `Continue` that names the label is in uniform control flow.
    pub fn has_uniform_jumps(&self, label: Label) -> bool {
        !self.varies[self.nodes.labels + label.index()]
    }

    /// Whether control flow is uniform at the statement.
    pub fn is_uniform_at(&self, stmt: &Stmt) -> bool {
        !self.varies[self.controls[stmt.id.index()]]
    }
}

/// The first barrier that some live items of a group may reach without the others.
pub fn divergent_barrier(kernel: &Kernel) -> Option<Location> {
    first_divergent(kernel, &Uniformity::of(kernel), |kind| *kind == StmtKind::Barrier)
}

/// The first ballot or shuffle that some live items of a subgroup may reach without the others.
pub fn divergent_exchange(kernel: &Kernel) -> Option<Location> {
    first_divergent(kernel, &Uniformity::in_subgroups(kernel), |kind| kernel.is_exchange(kind))
}

fn first_divergent(kernel: &Kernel, uniformity: &Uniformity, matters: impl Fn(&StmtKind) -> bool) -> Option<Location> {
    find(&kernel.body, &|stmt| matters(&stmt.kind) && !uniformity.is_uniform_at(stmt)).map(|stmt| stmt.at)
}

/// The items that are compared.
enum Among<'k> {
    Group,
    Subgroup(Alignment<'k>),
    /// One from each of some groups along this dimension.
    Groups(u8),
}

impl Among<'_> {
    fn differ_in(&self, kernel: &Kernel, builtin: Builtin) -> bool {
        match (self, builtin) {
            (&Self::Groups(d), _) => builtin == Builtin::GroupIndex(d) || builtin == Builtin::GlobalIndex(d),
            (_, Builtin::LocalIndex(d) | Builtin::GlobalIndex(d)) => {
                kernel.group.as_ref().and_then(|group| group.get(usize::from(d))) != Some(&1)
                    && !matches!(self, Self::Subgroup(subgroups) if subgroups.have_one_index(d))
            }
            _ => false,
        }
    }

    fn each_has_its_own(&self, space: &Space) -> bool {
        matches!((self, space), (_, Space::Private { .. }) | (Self::Groups(_), Space::Shared { .. }))
    }
}

struct Jump {
    target: Label,
    is_continue: bool,
    control: Node,
}

/// An edge says that its end varies if its start does.
struct Causes<'k> {
    kernel: &'k Kernel,
    among: Among<'k>,
    nodes: Nodes,
    graph: Graph,
    controls: Vec<Node>,
    /// The jumps so far whose targets are still open.
    jumps: Vec<Jump>,
}

impl Causes<'_> {
    fn join<const N: usize>(&mut self, causes: [Node; N]) -> Node {
        let node = self.graph.add_node();
        causes.into_iter().for_each(|cause| self.graph.add_edge(cause, node));
        node
    }

    fn block(&mut self, block: &[Stmt], mut control: Node) {
        for stmt in block {
            self.controls[stmt.id.index()] = control;
            let earlier = self.jumps.len();
            self.stmt(&stmt.kind, control);
            if self.jumps.len() > earlier {
                control = self.join([control]);
                self.jumps[earlier..].iter().for_each(|jump| self.graph.add_edge(jump.control, control));
            }
        }
    }

    fn stmt(&mut self, kind: &StmtKind, control: Node) {
        let nodes = self.nodes;
        match *kind {
            StmtKind::Let(value) => {
                let op = self.kernel.op(value);
                if let Some(causes) = self.causes_in_subgroup(value) {
                    return causes.into_iter().for_each(|cause| self.graph.add_edge(cause.index(), value.index()));
                }
                op.for_each_operand(|operand| self.graph.add_edge(operand.index(), value.index()));
                if let Op::Atomic(_, address, _) = op {
                    self.write(address.memory, [nodes.root]);
                }
                let source = match op {
                    Op::Get(var) => nodes.vars + var.index(),
                    Op::Load(address) => nodes.memories + address.memory.index(),
                    _ if op.has_effect() || op.is_exchange() => nodes.root,
                    _ => return,
                };
                self.graph.add_edge(source, value.index());
            }
            StmtKind::Set(var, value) => {
                let cause = self.join([control, value.index()]);
                self.graph.add_edge(cause, nodes.vars + var.index());
            }
            StmtKind::Store(at, value) => self.write(at.memory, [control, at.index.index(), value.index()]),
            StmtKind::If { condition, ref then, ref otherwise } => {
                let inside = self.join([control, condition.index()]);
                self.block(then, inside);
                self.block(otherwise, inside);
            }
            StmtKind::Block { label, ref body } => self.labelled(label, body, control, false),
            StmtKind::Loop { label, ref body } => {
                let head = self.join([control]);
                self.labelled(label, body, head, true);
            }
            StmtKind::For { label, index, start, end, ref body } => {
                self.graph.add_edge(start.index(), index.index());
                let head = self.join([control, start.index(), end.index()]);
                self.labelled(label, body, head, true);
            }
            StmtKind::Break(target) | StmtKind::Continue(target) => {
                self.graph.add_edge(control, nodes.labels + target.index());
                self.jumps.push(Jump { target, is_continue: matches!(kind, StmtKind::Continue(_)), control });
            }
            StmtKind::Return | StmtKind::Check { .. } | StmtKind::Barrier | StmtKind::Fence => {}
        }
    }

    fn write<const N: usize>(&mut self, memory: Memory, causes: [Node; N]) {
        if self.among.each_has_its_own(&self.kernel.memories[memory].space) {
            causes.into_iter().for_each(|cause| self.graph.add_edge(cause, self.nodes.memories + memory.index()));
        }
    }

    /// All that the value can vary with in a subgroup, if that is less than its operands.
    fn causes_in_subgroup(&self, value: Value) -> Option<Vec<Value>> {
        let Among::Subgroup(subgroups) = &self.among else { return None };
        match self.kernel.op(value) {
            Op::Subgroup(SubgroupOp::Id | SubgroupOp::Ballot, _) => Some(Vec::new()),
            Op::Subgroup(SubgroupOp::Shuffle, operands) => Some(vec![operands[1]]),
            op => subgroups.drops_the_lane(op),
        }
    }

    fn labelled(&mut self, label: Label, body: &[Stmt], mut head: Node, is_loop: bool) {
        if let Among::Groups(_) = self.among {
            head = self.join([head, self.nodes.labels + label.index()]);
        }
        let earlier = self.jumps.len();
        self.block(body, head);
        for jump in self.jumps.split_off(earlier) {
            // Items that leave a loop are missing from the whole of its later trips.
            if is_loop && !(jump.is_continue && jump.target == label) {
                self.graph.add_edge(jump.control, head);
            }
            if jump.target != label {
                self.jumps.push(jump);
            }
        }
    }
}
