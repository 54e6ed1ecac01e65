//! How kernels report faults.
//!
//! A mailbox starts with a 32-bit claim for each slot: 0 while the slot is empty, and then the fault's site
//! plus 1. After the claims comes a record for each slot: the item, and the check's values.

use ka_core::backend::MAILBOX_SLOTS;
use ka_ir::MAX_FAULT_VALUES;

pub const CLAIMS: usize = MAILBOX_SLOTS as usize;
pub const RECORD_VALUES: usize = 1 + MAX_FAULT_VALUES;

/// The OpenCL C that reports into a mailbox. `attributes` are those of its function.
pub(super) fn source(attributes: &str) -> String {
    let parameters: String = (0..MAX_FAULT_VALUES).map(|n| format!(", ulong value{n}")).collect();
    let stores: String = (0..MAX_FAULT_VALUES).map(|n| format!("    record[{}] = value{n};\n", n + 1)).collect();
    format!(
        "{attributes}void ka_post(volatile global uint *mailbox, uint slot, uint site, ulong item{parameters}) {{
    if (mailbox[slot] != 0 || atomic_cmpxchg(mailbox + slot, 0, site + 1) != 0) return;
    volatile global ulong *record = (volatile global ulong *)(mailbox + {CLAIMS}) + slot * {RECORD_VALUES};
    record[0] = item;
{stores}}}
#define KA_FAULT(site, item, a, b, c, d) ka_post(ka_mailbox, ka_slot, site, item, a, b, c, d)
"
    )
}
