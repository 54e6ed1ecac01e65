//! The syntax tree that `ka-macros` writes and `ka-core` lowers.
//!
//! It travels as a byte string, which costs rustc nothing to check. It holds no types: where one is
//! needed, a node names a [`FactId`], an entry in a list that rustc's own inference fills in.

#![allow(missing_docs)]

use serde::{Deserialize, Serialize};

/// A position in the function's list of facts.
pub type FactId = u32;

/// A variable or a label. Each declaration has its own number, and numbers rise through the function.
pub type Local = u32;

/// A use of a variable or a label.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Name {
    Known(Local),
    /// Macro hygiene decides which declaration is meant: this is a position in a table that rustc fills in.
    Hygienic(u32),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// Whether it is part of `ka`, so that its work is put down to the line that called it.
    pub is_library: bool,
    pub files: Vec<String>,
    /// The name of each [`Local`].
    pub locals: Vec<String>,
    /// The variables that `=` writes, as a whole or in a field.
    pub assigned: Vec<Name>,
    /// The facts, in the order in which the twin has them.
    pub fact_order: Vec<FactId>,
    pub at: Line,
    pub params: Vec<Pattern>,
    pub body: Expr,
}

impl Function {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("every node can be written")
    }

    pub fn decode(bytes: &[u8]) -> Self {
        postcard::from_bytes(bytes).expect("the macros and the library are of one version")
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Line {
    /// A position in [`Function::files`].
    pub file: u32,
    pub line: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub at: Line,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ExprKind {
    Number {
        value: Number,
        ty: FactId,
    },
    Bool(bool),
    Text(String),
    Bytes(Vec<u8>),
    Local(Name),
    /// A value that the host computes.
    Constant(FactId),
    /// A function, named as a value.
    Function(FactId),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat {
        item: Box<Expr>,
        len: FactId,
    },
    /// A struct or variant. With fields missing and no `base`, it is the constructor as a function.
    Construct {
        ty: FactId,
        variant: VariantName,
        fields: Vec<(String, Expr)>,
        base: Option<Box<Expr>>,
    },
    Field {
        base: Box<Expr>,
        name: String,
    },
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
        shared: FactId,
        mutable: Option<FactId>,
    },
    Deref(Box<Expr>),
    Borrow {
        place: Box<Expr>,
        mutable: bool,
    },
    /// A reference, after it is coerced to the type that the fact names.
    Coerce {
        value: Box<Expr>,
        to: FactId,
    },
    Cast {
        value: Box<Expr>,
        to: FactId,
    },
    /// A call of a function or of a unary or arithmetic operator.
    Call {
        callee: FactId,
        args: Vec<Expr>,
    },
    /// A call whose first argument is borrowed or dereferenced to suit the callee.
    MethodCall {
        callee: FactId,
        receiver: Box<Expr>,
        args: Vec<Expr>,
    },
    /// A call of a closure, or of a function that is held as a value.
    ValueCall {
        callee: Box<Expr>,
        args: Vec<Expr>,
    },
    Compare {
        callee: FactId,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Assign {
        place: Box<Expr>,
        value: Box<Expr>,
    },
    CompoundAssign {
        callee: FactId,
        place: Box<Expr>,
        value: Box<Expr>,
    },
    Closure(Box<Closure>),
    Block {
        label: Option<Local>,
        stmts: Vec<Stmt>,
        tail: Option<Box<Expr>>,
    },
    /// `&&` and `||` are written as this too.
    If {
        conditions: Vec<Condition>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    Match {
        value: Box<Expr>,
        arms: Vec<Arm>,
    },
    /// `loop`, which has no conditions, or `while`.
    Loop {
        label: Local,
        conditions: Vec<Condition>,
        body: Box<Expr>,
    },
    For(Box<For>),
    Break {
        label: Name,
        value: Option<Box<Expr>>,
    },
    Continue(Name),
    Return(Option<Box<Expr>>),
    /// Panics, `unless` something holds.
    Panic {
        unless: Option<Box<Expr>>,
        message: Vec<Piece>,
        args: Vec<Expr>,
    },
    Print {
        to_stderr: bool,
        message: Vec<Piece>,
        args: Vec<Expr>,
    },
}

/// The last segment of the path of a variant or a struct.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VariantName {
    pub name: String,
    /// What the host says that it means, where it may not be the variant's own name.
    pub meaning: Option<FactId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Number {
    /// The bits of an `i128` or a `u128`.
    Int(i128),
    /// The text, rounded once to each precision.
    Float(f32, f64),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Stmt {
    Let { pattern: Pattern, value: Option<Expr>, otherwise: Option<Expr> },
    Expr(Expr),
}

/// One link of a chain of `&&`.
#[derive(Debug, Serialize, Deserialize)]
pub enum Condition {
    Bool(Expr),
    Let(Pattern, Expr),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Vec<Condition>,
    pub body: Expr,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Closure {
    pub is_move: bool,
    /// Every variable that it uses. Those that are numbered below `first_local` are captures.
    pub uses: Vec<Name>,
    pub writes: Vec<Write>,
    pub first_local: Local,
    pub params: Vec<Pattern>,
    pub body: Expr,
}

/// Where a closure may write a variable, or a part of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Write {
    pub variable: Name,
    pub is_whole: bool,
    /// Whether the place lies behind a `*`, which leads out of the variable unless it calls a `DerefMut`.
    pub has_deref: bool,
    /// If there is one, it is a write only if this method takes its receiver by `&mut`.
    pub method: Option<FactId>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct For {
    pub label: Local,
    /// A function of the iterable and the body, which calls the body with each item.
    pub driver: FactId,
    pub pattern: Pattern,
    pub iterable: Expr,
    pub body: Expr,
}

/// A part of a format string.
#[derive(Debug, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    Placeholder(Placeholder),
}

/// A `{}`. The numbers are positions among the arguments.
#[derive(Debug, Serialize, Deserialize)]
pub struct Placeholder {
    pub value: usize,
    /// The width and the precision, where arguments give them.
    pub counts: Vec<usize>,
    pub style: Style,
    /// How the host formats it. The library's own messages have none, as they need only `style`.
    pub formatter: Option<FactId>,
}

/// Whether a placeholder is `{}`, `{:?}`, or has other options.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Style {
    Display,
    Debug,
    Other,
}

/// A pattern, with each `|` that has bindings multiplied out, so that a guard can try each in turn.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pattern {
    pub alternatives: Vec<Pat>,
    /// The variables that each alternative binds, and whether they are `mut`.
    pub bindings: Vec<(Local, bool)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Pat {
    Wild,
    Bind {
        local: Local,
        mode: BindMode,
        inner: Box<Pat>,
    },
    Equal(Bound),
    Range {
        start: Option<Bound>,
        end: Option<Bound>,
        inclusive: bool,
    },
    Deref(Box<Pat>),
    /// A name in `CamelCase`, which is taken for a variant or a struct that has no fields.
    Unit(VariantName),
    /// A tuple, tuple struct or tuple variant. `back` is what follows a `..`.
    Tuple {
        variant: Option<VariantName>,
        front: Vec<Pat>,
        back: Vec<Pat>,
    },
    Struct {
        variant: VariantName,
        fields: Vec<(String, Pat)>,
    },
    Slice {
        front: Vec<Pat>,
        rest: Option<Box<Pat>>,
        back: Vec<Pat>,
    },
    /// Binds nothing.
    Or(Vec<Pat>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BindMode {
    Plain,
    Mut,
    Ref,
    RefMut,
}

/// A value in a pattern. A number has the type of what it is matched with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Bound {
    Number(Number),
    Constant(FactId),
}
