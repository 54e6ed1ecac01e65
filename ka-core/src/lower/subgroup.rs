//! What collectives need of lowering: shuffles of whole values, and to know whether items may be missing.

use super::val::Array;
use super::{Flow, Lowering, Place, Val};
use ka_ir::{Block, Op, StmtKind, SubgroupOp, Type, Value, Var};
use std::rc::Rc;

/// Whether an item may return before a collective. In a loop, a later line can say so, and so the answer
/// is a variable that is set once the whole kernel is lowered. The optimiser makes it a constant.
#[derive(Default)]
pub(super) struct Returns {
    answer: Option<Var>,
    has_any: bool,
    has_early_one: bool,
}

impl Lowering {
    pub(super) fn note_return(&mut self) {
        self.returns.has_any = true;
        self.returns.has_early_one |= self.storage.is_in_loop();
    }

    /// A `Bool` that is the same throughout the kernel, and false only if no item has returned by here.
    pub(crate) fn may_have_returned(&mut self) -> Value {
        self.returns.has_early_one |= self.returns.has_any;
        let new_var = || self.kernel.add_var("may_have_returned", Type::Bool);
        let answer = *self.returns.answer.get_or_insert_with(new_var);
        self.value(Type::Bool, Op::Get(answer))
    }

    pub(super) fn settle_returns(&mut self, body: &mut Block) {
        if let Some(answer) = self.returns.answer {
            let kind = StmtKind::Set(answer, self.constant(self.returns.has_early_one));
            body.insert(0, self.kernel.add_stmt(kind, self.kernel.at));
        }
    }

    /// What `val` is in the lane `from`.
    pub(crate) fn shuffle(&mut self, val: &Val, from: Value) -> Flow<Val> {
        let mut each = |vals: &[Val]| vals.iter().map(|val| self.shuffle(val, from)).collect::<Flow<Rc<[Val]>>>();
        Ok(match *val {
            Val::Unset => Val::Unset,
            Val::Record(ref kind, ref fields) => Val::Record(kind.clone(), each(fields)?),
            Val::Array(Array::Items(ref items)) => Val::Array(Array::Items(each(items)?)),
            Val::Array(Array::Repeat(ref item, len)) => {
                Val::Array(Array::Repeat(self.shuffle(item, from)?.into(), len))
            }
            Val::Array(Array::Stored(ref slice, len)) => {
                let (original, copy) = (Place::Stored(slice.clone()), self.unset_array(len)?);
                self.each_index(len, false, |cx, index| {
                    let own = cx.element(&original, index).and_then(|item| cx.load(&item))?;
                    let (other, to) = (cx.shuffle(&own, from)?, cx.element(&copy, index)?);
                    cx.assign(to, &other)
                })?;
                self.load(&copy)?
            }
            Val::Scalar(value) => {
                self.value(self.ty(value), Op::Subgroup(SubgroupOp::Shuffle, vec![value, from])).into()
            }
            // One from an item that has faulted could point anywhere.
            Val::Ref(_) => {
                return self.unsupported("items can't exchange a reference or a view: pass an index instead");
            }
        })
    }
}
