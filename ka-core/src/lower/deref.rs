//! The dereferences that rustc adds: of references, and through a type's own `Deref`.

use super::place::Holds;
use super::val::Kind;
use super::{Flow, Lowering, Place, Val};
use crate::description::{AdtDef, References, Source, Ty};

impl Lowering {
    /// Makes the dereferences of rustc's coercion to a type.
    pub(super) fn coerce(&mut self, val: Val, to: Ty) -> Flow<Val> {
        match val {
            Val::Ref(place) if to.references().depth > 0 => self.deref_to(place, to).map(Val::Ref),
            _ => Ok(val),
        }
    }

    /// Dereferences until a reference to the place is what is `wanted`, or else the place's value is.
    pub(super) fn deref_to(&mut self, mut place: Place, wanted: Ty) -> Flow<Place> {
        let References { depth, is_mutable } = wanted.references();
        for _ in depth.saturating_sub(1)..self.reference_depth(&place) {
            place = self.deref(&place)?;
        }
        // The library holds some of std's types as other instances of them, and none of those has a `Deref`.
        let is_wanted =
            |own: &AdtDef| own.module.is_none() || own.id == wanted.id || own.references.contains(&wanted.id);
        match self.holds(&place) {
            Holds::Record(Kind::Adt(own), _) if !is_wanted(&own) => {
                let target = self.overloaded_deref(place, is_mutable)?;
                self.deref_to(target, wanted)
            }
            _ => Ok(place),
        }
    }

    /// `*place`, for a reference or any other type.
    pub(crate) fn overloaded_deref(&mut self, place: Place, to_write: bool) -> Flow<Place> {
        let Holds::Record(Kind::Adt(own), _) = self.holds(&place) else { return self.deref(&place) };
        let Some(callee) = (if to_write { own.deref_mut } else { own.deref }) else {
            let name = if to_write { "DerefMut" } else { "Deref" };
            return self.unsupported(format_args!(
                "this takes `{}` through `{name}` or `dyn`: a kernel needs an `impl {name}` that has `#[ka::device]`, \
                 and no bounds that the type itself lacks",
                own.path()
            ));
        };
        let place = if to_write { self.writable(place)? } else { place };
        self.call(callee, vec![Val::Ref(place)]).and_then(|target| self.referent(target))
    }

    /// `base.name`.
    pub(super) fn named_field(&mut self, base: Place, name: &str, to_write: bool) -> Flow<Place> {
        let base = self.deref_all(base)?;
        let (position, owner) = match self.holds(&base) {
            Holds::Nothing => return self.unreachable(),
            Holds::Record(Kind::Adt(own), _) => {
                let Source { syntax, module, .. } = self.source();
                // rustc passes over a private field.
                let is_seen = |&field: &usize| !own.is_enum && (syntax.is_library || own.is_visible(field, module));
                (own.field(0, name).filter(is_seen), Some(own))
            }
            Holds::Record(Kind::Tuple, len) => (name.parse().ok().filter(|&position| position < len), None),
            _ => (None, None),
        };
        let through_deref = |cx: &mut Self, to_write| {
            let target = cx.overloaded_deref(base.clone(), to_write)?;
            cx.named_field(target, name, to_write)
        };
        let Some(position) = position else {
            return match owner {
                Some(_) => through_deref(self, to_write),
                None => self.unsupported(format_args!("a kernel can't reach `.{name}`: name the whole path")),
            };
        };
        // A reference may have been coerced to the target where no node shows it.
        // The trial's code is dropped.
        if let Some(own) = owner
            && let Some(deref) = own.deref
            && !self.is_inside(deref)?
            && self.new_block(|cx| through_deref(cx, false)).1.is_ok()
        {
            return self.unsupported(format_args!(
                "both `{}` and its `Deref` target have a field `{name}`: use a pattern, or write the `*` out",
                own.path()
            ));
        }
        self.field(&base, position)
    }
}
