//! Types, names, variables and the shader's interface.

use super::{Emitter, Expr};
use crate::codegen::arguments::Arguments;
use ka_ir::{Memory, Space, Type, Var};
use naga::{AddressSpace, ArraySize, Expression, Handle, ResourceBinding, Scalar, Span, StorageAccess, TypeInner};
use std::num::NonZeroU32;

const MAX_NAME_LEN: usize = 48;

/// The scalar that holds a value of this type.
pub fn scalar(ty: Type) -> Scalar {
    match ty {
        Type::Bool => Scalar::BOOL,
        Type::I8 | Type::I16 | Type::I32 => Scalar::I32,
        Type::U8 | Type::U16 | Type::U32 => Scalar::U32,
        Type::I64 => Scalar::I64,
        Type::U64 => Scalar::U64,
        Type::F32 => Scalar::F32,
        Type::F64 => Scalar::F64,
    }
}

/// Users' text as part of a name. naga's writers keep names apart from keywords and from one another.
pub fn identifier(text: &str) -> String {
    text.chars().take(MAX_NAME_LEN).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

impl Emitter<'_> {
    fn add_type(&mut self, name: Option<&str>, inner: TypeInner) -> Handle<naga::Type> {
        self.module.types.insert(naga::Type { name: name.map(Into::into), inner }, Span::UNDEFINED)
    }

    pub(super) fn scalar_type(&mut self, ty: Type) -> Handle<naga::Type> {
        self.add_type(None, TypeInner::Scalar(scalar(ty)))
    }

    /// A pointer to a new variable.
    pub(super) fn local(&mut self, name: &str, ty: Type) -> Expr {
        let ty = self.scalar_type(ty);
        self.add_local(name, ty)
    }

    fn add_local(&mut self, name: &str, ty: Handle<naga::Type>) -> Expr {
        let local = naga::LocalVariable { name: Some(identifier(name)), ty, init: None };
        let local = self.function.local_variables.append(local, Span::UNDEFINED);
        self.declare(Expression::LocalVariable(local))
    }

    fn add_global(
        &mut self,
        name: &str,
        ty: Handle<naga::Type>,
        space: AddressSpace,
        binding: Option<ResourceBinding>,
    ) -> Expr {
        let (name, memory_decorations) = (Some(identifier(name)), naga::MemoryDecorations::empty());
        let global = naga::GlobalVariable { name, space, binding, ty, init: None, memory_decorations };
        let global = self.module.global_variables.append(global, Span::UNDEFINED);
        self.declare(Expression::GlobalVariable(global))
    }

    pub(super) fn var(&mut self, var: Var) -> Expr {
        if let Some(&pointer) = self.vars.get(&var) {
            return pointer;
        }
        let def = &self.kernel.vars[var];
        let pointer = self.local(&def.name, def.ty);
        self.vars.insert(var, pointer);
        pointer
    }

    pub(super) fn declare_ids(&mut self) {
        let ty = self.add_type(None, TypeInner::Vector { size: naga::VectorSize::Tri, scalar: Scalar::U32 });
        for (name, id) in [("workgroup_id", naga::BuiltIn::WorkGroupId), ("local_id", naga::BuiltIn::LocalInvocationId)]
        {
            let binding = Some(naga::Binding::BuiltIn(id));
            self.function.arguments.push(naga::FunctionArgument { name: Some(name.into()), ty, binding });
        }
    }

    pub(super) fn workgroup_id(&mut self, axis: u8) -> Expr {
        self.id(0, axis.into())
    }

    /// A component of one of the function's arguments: the workgroup's position, and then the item's in it.
    pub(super) fn id(&mut self, argument: u32, index: u32) -> Expr {
        let base = self.declare(Expression::FunctionArgument(argument));
        self.eval(Expression::AccessIndex { base, index })
    }

    /// The cells of a memory, unless it is a buffer.
    pub(super) fn array_len(&self, memory: Memory) -> Option<NonZeroU32> {
        match self.kernel.memories[memory].space {
            Space::Shared { len, .. } | Space::Private { len, .. } => NonZeroU32::new(len.max(1)),
            Space::Buffer { .. } | Space::Constant { .. } => None,
        }
    }

    pub(super) fn declare_memories(&mut self) {
        for (&index, cell) in &self.resources.cells {
            let (memory, scalar) = (Memory::new(index), scalar(cell.ty));
            let base = if cell.is_atomic { TypeInner::Atomic(scalar) } else { TypeInner::Scalar(scalar) };
            let base = self.add_type(None, base);
            let size = self.array_len(memory).map_or(ArraySize::Dynamic, ArraySize::Constant);
            let ty = self.add_type(None, TypeInner::Array { base, size, stride: scalar.width.into() });
            let def = &self.kernel.memories[memory];
            let pointer = match def.space {
                Space::Private { .. } => self.add_local(&def.name, ty),
                Space::Shared { .. } => self.add_global(&def.name, ty, AddressSpace::WorkGroup, None),
                Space::Buffer { .. } | Space::Constant { .. } => {
                    let mut bindings = (0..).zip(&self.resources.bindings);
                    let (binding, def_binding) = bindings.find(|(_, it)| it.memory == memory).expect("it is bound");
                    let mut access = StorageAccess::LOAD;
                    access.set(StorageAccess::STORE, def_binding.is_written);
                    let binding = Some(ResourceBinding { group: 0, binding });
                    self.add_global(&def.name, ty, AddressSpace::Storage { access }, binding)
                }
            };
            self.memories.insert(memory, pointer);
        }
    }

    /// Declares the words of arguments, and loads each.
    pub(super) fn declare_arguments(&mut self, arguments: &Arguments) {
        let (first, others) = arguments.words.split_at(self.target.immediate_words.min(arguments.words.len()));
        let parts = [
            (first, "Arguments", AddressSpace::Immediate, None),
            (others, "MoreArguments", AddressSpace::Uniform, Some(ResourceBinding { group: 1, binding: 0 })),
        ];
        let ty = self.scalar_type(Type::U32);
        for (words, name, space, binding) in parts.into_iter().filter(|(words, ..)| !words.is_empty()) {
            let member = |(index, &(_, param)): (u32, _)| {
                let name = Some(identifier(&self.kernel.params[param].name));
                naga::StructMember { name, ty, binding: None, offset: 4 * index }
            };
            let members = (0..).zip(words).map(member).collect();
            let ty = self.add_type(Some(name), TypeInner::Struct { members, span: 4 * words.len() as u32 });
            let base = self.add_global(&name.to_lowercase(), ty, space, binding);
            for (index, &(_, param)) in (0..).zip(words) {
                let pointer = self.eval(Expression::AccessIndex { base, index });
                let word = self.load(pointer);
                self.params.insert(param, word);
            }
        }
    }
}
