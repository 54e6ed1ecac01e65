//! Checks. A linear index is tested once for the whole vector, as a scalar.

use super::Writer;
use super::code::put;
use super::value::literal;
use crate::lanes::Shape;
use ka_ir::c::{self, OpenClC};
use ka_ir::{CompareOp, MAX_FAULT_VALUES, Op, Site, Value};

impl Writer<'_> {
    pub fn check(&mut self, holds: Value, site: Site, values: &[Value], may_restart: bool) {
        let is_cheap = self.lanes > 1 && (!self.varies(holds) || self.index_test(holds).is_some());
        self.written_as.costly_checks.extend((self.is_usual() && !is_cheap).then_some(site));
        if !self.varies(holds) {
            if may_restart {
                return self.restart_unless(&self.scalar(holds));
            }
            put!(self, "if (UNLIKELY(!{})) {{", self.scalar(holds));
            return self.fault("on", site, values);
        }
        let Some((surely_holds, index, len)) = self.index_test(holds).filter(|_| !self.is_terse()) else {
            let holds = self.scalar(holds);
            return self.check_lanes(&holds, site, values, may_restart);
        };
        if may_restart && self.all_on {
            return self.restart_unless(&surely_holds);
        }
        // The vector is built anew in here, so that the common path does not pay for it.
        put!(self, "if (UNLIKELY(!({surely_holds}))) {{");
        let holds = self.compare(CompareOp::Lt, index, len);
        self.check_lanes(&holds, site, values, may_restart);
        put!(self, "}}");
    }

    /// If the condition is `index < len` for a linear index: a test that implies it in each lane.
    pub fn index_test(&self, holds: Value) -> Option<(String, Value, Value)> {
        let Op::Compare(CompareOp::Lt, index, len) = *self.kernel.op(holds) else { return None };
        let (ty, span) = (self.kernel.ty(index), self.span(index));
        if !ty.is_unsigned() || self.shapes.value(len) != Shape::Uniform || span.abs() > ty.range().1 {
            return None;
        }
        let (first, bound) = (self.scalar(index), self.scalar(len));
        let test = match self.shapes.value(index) {
            Shape::Linear(1..) => format!("{first} < ({bound} > {0} ? {bound} - {0} : 0)", literal(ty, span)),
            Shape::Linear(_) => format!("{first} < {bound} && {first} >= {}", literal(ty, -span)),
            Shape::Strided => {
                let (stride, steps) = (self.stride(index), self.lanes - 1);
                format!("{first} < {bound} && {stride} <= UINT_MAX && (ulong){stride} * {steps} < {bound} - {first}")
            }
            Shape::Varying => format!("{} < {bound}", self.rising(index, self.lanes - 1, 0)?.scalar),
            Shape::Uniform => return None,
        };
        Some((test, index, len))
    }

    fn check_lanes(&mut self, holds: &str, site: Site, values: &[Value], may_restart: bool) {
        let failed = format!("on & ~{holds}");
        let any_failed = self.any(&failed);
        if may_restart {
            return self.restart_unless(&format!("!{any_failed}"));
        }
        put!(self, "if (UNLIKELY({any_failed})) {{");
        self.fault(&failed, site, values);
    }

    /// Reports the first lane of `failed`, ends the call, and closes the open brace.
    fn fault(&mut self, failed: &str, site: Site, values: &[Value]) {
        let lane = if self.lanes == 1 { "0".into() } else { format!("FIRST({})", self.bits(failed)) };
        put!(self, "const int k = {lane};");
        let bits = |&value: &Value| c::to_bits(&OpenClC, self.kernel.ty(value), &self.lane(value, "k"));
        let mut values = Vec::from_iter(values.iter().map(bits));
        values.resize(MAX_FAULT_VALUES, "0".into());
        put!(self, "KA_FAULT({}, {}, {});", site.index(), self.item("k"), values.join(", "));
        put!(self, "}}");
    }
}
