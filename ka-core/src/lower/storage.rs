//! Storage: trees of nodes, whose leaves are the IR's variables and memories.
//!
//! A node stands for one part of a type, in all its instances: the `x` of every element of an array,
//! say. An index picks the instance, and each [`Edge`] says how a part's index follows from its
//! parent's. That one rule covers a buffer, which has the host's layout, and a private or shared array,
//! which has a memory for each scalar.

use super::val::{Kind, NodeId, Pointer, Time};
use super::{Flow, Lowering};
use crate::ErrorKind;
use ka_ir::{Access, Memory, MemoryDef, Space, Type, Var, VarDef};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::rc::Rc;
use std::sync::Arc;

/// Where the leaves of a tree live.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    Private,
    /// Private, and written only once.
    Snapshot,
    /// Tables, which are filled while lowering.
    Constant,
    Shared,
    Buffer(Memory, Access),
}

impl Home {
    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Snapshot | Self::Constant | Self::Buffer(_, Access::Read))
    }
}

#[derive(Clone)]
pub(super) struct Node {
    pub shape: Shape,
    pub home: Home,
    pub name: Arc<str>,
    /// The number of instances, or `None` outside any array, where a variable will do.
    instances: Option<u64>,
    /// As the element of a slice, how far the index moves from one element to the next.
    pub step: u64,
    /// Whether it is in a closure, which may refer to a variable that rustc lets end before it does.
    is_captured: bool,
    pub born: Time,
    pub last_read: Time,
}

#[derive(Clone)]
pub(super) enum Shape {
    /// Nothing has been stored yet.
    Unset,
    Var(Var),
    Memory(Memory, Type),
    Record(Kind, Rc<[Edge]>),
    /// The edge leads to the first element.
    Array(Edge, u64),
    Ref(RefShape),
}

/// A stored reference: the parts of a [`Pointer`], each in a node of its own.
#[derive(Clone)]
pub(super) struct RefShape {
    pub targets: SmallVec<[NodeId; 2]>,
    pub tag: NodeId,
    pub index: NodeId,
    pub len: Option<NodeId>,
    /// The length, while only one has been stored. A reference to an array keeps it.
    pub known_len: Option<u64>,
}

/// The part's index is `index * scale + offset`.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub node: NodeId,
    pub scale: u64,
    pub offset: u64,
}

/// A pass over the body of a loop.
struct Pass {
    began: Time,
    is_stale: bool,
}

#[derive(Default)]
pub(super) struct Storage {
    nodes: Vec<Node>,
    passes: Vec<Pass>,
    pub now: Time,
    /// The tables so far, by their contents.
    pub tables: FxHashMap<String, Pointer>,
    /// What [`runs_of`](Self::runs_of) has made. A loop that keeps a reference to one settles only if it is the same.
    runs: FxHashMap<(NodeId, u64), NodeId>,
}

impl std::ops::Index<NodeId> for Storage {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.0 as usize]
    }
}

impl std::ops::IndexMut<NodeId> for Storage {
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node.0 as usize]
    }
}

impl Storage {
    fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn root(&mut self, home: Home, name: &str, born: Time) -> NodeId {
        self.add(Node {
            shape: Shape::Unset,
            home,
            name: name.into(),
            instances: None,
            step: 1,
            is_captured: false,
            born,
            last_read: 0,
        })
    }

    /// A part of `parent`: a field, or the element of an array of `len`.
    pub fn part(&mut self, parent: NodeId, len: Option<u64>) -> NodeId {
        let parent = &self[parent];
        let instances = len.map(|len| len.saturating_mul(parent.instances.unwrap_or(1))).or(parent.instances);
        self.add(Node { shape: Shape::Unset, instances, step: 1, last_read: 0, ..parent.clone() })
    }

    /// The first shape that passes `test`, of a node or of a part of it.
    pub fn find_part(&self, node: NodeId, test: &dyn Fn(&Shape) -> bool) -> Option<&Shape> {
        match &self[node].shape {
            shape if test(shape) => Some(shape),
            Shape::Record(_, edges) => edges.iter().find_map(|edge| self.find_part(edge.node, test)),
            Shape::Array(edge, _) => self.find_part(edge.node, test),
            _ => None,
        }
    }

    /// These nodes and all their parts.
    pub fn trees(&self, roots: &[NodeId]) -> Vec<NodeId> {
        let (mut nodes, mut next) = (roots.to_vec(), 0);
        while let Some(&node) = nodes.get(next) {
            match &self[node].shape {
                Shape::Record(_, edges) => nodes.extend(edges.iter().map(|edge| edge.node)),
                Shape::Array(edge, _) => nodes.push(edge.node),
                _ => {}
            }
            next += 1;
        }
        nodes
    }

    /// A node whose instances are runs of `len` elements of a slice, each at the index of its first.
    pub fn runs_of(&mut self, element: NodeId, len: u64) -> NodeId {
        if let Some(&runs) = self.runs.get(&(element, len)) {
            return runs;
        }
        let shape = Shape::Array(Edge { node: element, scale: 1, offset: 0 }, len);
        let runs = self.add(Node { shape, step: self[element].step * len, ..self[element].clone() });
        self.runs.insert((element, len), runs);
        runs
    }

    /// The shape of a node, for code that will depend on it.
    pub fn read(&mut self, node: NodeId) -> Shape {
        let node = &mut self.nodes[node.0 as usize];
        node.last_read = self.now;
        node.shape.clone()
    }

    /// Changes a node's shape. A loop that it outlives, and that has read it, must be lowered again.
    pub fn grow(&mut self, node: NodeId, shape: Shape) {
        self.grow_by(node, shape, None);
    }

    /// As [`grow`](Self::grow), where the change is only a reference to `target`. What is made inside a
    /// loop is gone when the next trip starts, so no earlier read in that loop could have met it.
    pub fn grow_by(&mut self, node: NodeId, shape: Shape, target: Option<NodeId>) {
        let target_born = target.filter(|_| !self[node].is_captured).map_or(0, |target| self[target].born);
        let node = &mut self.nodes[node.0 as usize];
        node.shape = shape;
        for pass in &mut self.passes {
            pass.is_stale |= node.born.max(target_born) < pass.began && node.last_read >= pass.began;
        }
    }

    pub fn is_in_loop(&self) -> bool {
        !self.passes.is_empty()
    }

    /// A time that is later than all so far.
    pub fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    pub fn begin_pass(&mut self) {
        let began = self.tick();
        self.passes.push(Pass { began, is_stale: false });
    }

    /// Whether the pass relied on a shape that has since grown.
    pub fn end_pass(&mut self) -> bool {
        self.passes.pop().is_some_and(|pass| pass.is_stale)
    }
}

impl Lowering {
    /// A pointer to the first instance of a node.
    pub(super) fn pointer_to(&mut self, node: NodeId) -> Pointer {
        Pointer { targets: smallvec![node], tag: self.constant(node.0), index: self.constant(0u64), len: None }
    }

    /// New storage, for a mutable variable or for the value of a branch.
    pub(crate) fn new_variable(&mut self, name: &str) -> Pointer {
        let node = self.storage.root(Home::Private, name, self.storage.now);
        self.pointer_to(node)
    }

    /// Makes a node a scalar.
    pub(super) fn grow_scalar(&mut self, node: NodeId, ty: Type) -> Flow<Shape> {
        let Node { home, instances, ref name, .. } = self.storage[node];
        let name = name.clone();
        let Ok(len) = u32::try_from(instances.unwrap_or(1)) else {
            return self.refuse(ErrorKind::LimitExceeded, "an array has over 2^32 elements: keep them in a buffer");
        };
        let mut memory = |space| self.kernel.memories.push(MemoryDef { space, name: name.clone() });
        let shape = match home {
            Home::Buffer(memory, _) => Shape::Memory(memory, ty),
            Home::Shared => Shape::Memory(memory(Space::Shared { ty, len }), ty),
            Home::Constant => Shape::Memory(memory(Space::Constant { ty, bits: vec![0; len as usize].into() }), ty),
            Home::Private | Home::Snapshot if instances.is_some() => {
                Shape::Memory(memory(Space::Private { ty, len }), ty)
            }
            Home::Private | Home::Snapshot => Shape::Var(self.kernel.vars.push(VarDef { ty, name })),
        };
        self.storage.grow(node, shape.clone());
        Ok(shape)
    }

    /// Makes a node a record, with a tree of its own for each field.
    pub(super) fn grow_record(&mut self, node: NodeId, kind: Kind, fields: usize) -> Rc<[Edge]> {
        self.storage[node].is_captured |= matches!(kind, Kind::Closure(_));
        let edges: Rc<[_]> =
            (0..fields).map(|_| Edge { node: self.storage.part(node, None), scale: 1, offset: 0 }).collect();
        self.storage.grow(node, Shape::Record(kind, edges.clone()));
        edges
    }

    /// Makes a node an array.
    pub(super) fn grow_array(&mut self, node: NodeId, len: u64) -> Edge {
        let edge = Edge { node: self.storage.part(node, Some(len)), scale: len, offset: 0 };
        self.storage.grow(node, Shape::Array(edge, len));
        edge
    }
}
