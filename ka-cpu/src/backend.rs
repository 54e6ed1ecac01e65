//! The backend `"cpu"`: this compiler on the OpenCL runtime.

use crate::plan::Plan;
use crate::split::Split;
use crate::tiling::{Extra, Tiling};
use crate::{axis, emit, report, rows, streaming};
use ka_core::backend::{CompileJob, DeviceInfo, Launch, Listing};
use ka_core::{Error, ErrorKind, Result};
use ka_ir::analysis::Usage;
use ka_opencl::runtime::{Convention, Facts, Form, Generated, Generator, Needs, Runtime};

ka_core::backend::register!(Runtime(&Compiler::NATIVE));

/// Overrides the lanes of the processor's vectors, so that one machine can test each width.
const LANES_VARIABLE: &str = "KA_CPU_LANES";

/// The code generator behind `Device::open("cpu")`.
pub struct Compiler {
    lanes: Option<u32>,
}

impl Compiler {
    /// The compiler for the processor's own registers.
    pub const NATIVE: Self = Self { lanes: None };

    /// Compilers for registers of 4, 8 and 16 lanes, whatever the processor has. They are for tests.
    pub const EACH_WIDTH: [Self; 3] = [Self { lanes: Some(4) }, Self { lanes: Some(8) }, Self { lanes: Some(16) }];
}

// SAFETY: the source keeps the kernel's checks, and a lane that is off neither writes to a buffer nor reads outside it.
unsafe impl Generator for Compiler {
    fn name(&self) -> &'static str {
        "cpu"
    }

    fn accepts(&self, facts: &Facts) -> bool {
        facts.is_pocl
    }

    fn adjust(&self, facts: &Facts, info: &mut DeviceInfo) {
        // A bad width is reported when a kernel is compiled.
        info.subgroup_size = self.lanes.or_else(|| native_lanes(facts).ok()).unwrap_or(1) as usize;
        info.has_subgroups_in_rows = true;
        info.max_group_size = 4096;
        info.recommended_group_size = 256;
        info.max_shared_memory = 1 << 20;
        info.max_private_memory = 1 << 20;
    }

    fn generate(&self, facts: &Facts, job: &CompileJob<'_>, listing: &mut Listing) -> Result<Generated> {
        let kernel = job.optimised;
        let split = Split::of(kernel, axis::of(kernel));
        listing.typed = Some(split.kernel.clone());
        let plan = Plan::new(kernel, &split, self.lanes.map_or_else(|| native_lanes(facts), Ok)?)?;
        listing.warnings.extend(report::warnings(&plan));

        let emit::Source { definitions, body, epilogue, reads_buffer_sizes } = emit::source(&plan);
        let usage = Usage::of(kernel);
        let needs = Needs {
            form: Form::Worker,
            extras: usize::from(kernel.rank) + Extra::COUNT,
            origin_axes: 0,
            scratch_bytes: plan.storage.scratch_bytes as usize,
            // One thread runs a whole group, so only a fence lets it see what another has written.
            restrict_writes: !usage.has_fences && !usage.has_atomics,
            buffer_sizes: reads_buffer_sizes,
        };
        let convention = Convention::new(kernel, facts, needs)?;
        let source = format!("{}\n{definitions}{}", convention.prelude(), convention.kernel(&body, &epilogue));
        let tiling = Tiling {
            group: kernel.group.clone(),
            axis: usize::from(if kernel.group.is_some() { kernel.rank - 1 } else { plan.axis }),
            threads: facts.compute_units.max(1).into(),
            lanes: plan.max_lanes.into(),
            is_tall: plan.regions.values().any(|versions| versions.wants_tall_boxes),
            rows: if plan.regions.values().any(|it| it.rows_at_once.is_some()) { rows::ROWS as u64 } else { 1 },
            shortest_vector: plan
                .regions
                .values()
                .flat_map(|it| &it.short_rows)
                .map(|it| it.0)
                .max()
                .unwrap_or(1)
                .into(),
            large: streaming::threshold(facts),
            tallies: split.tallies.values().copied().collect(),
        };
        let geometry = Box::new(move |launch: &Launch<'_>, _| tiling.grid(launch));
        Ok(Generated { convention, source, options: String::new(), geometry })
    }
}

fn native_lanes(facts: &Facts) -> Result<u32> {
    let Some(text) = std::env::var_os(LANES_VARIABLE) else {
        return Ok(facts.vector_width.clamp(4, 16).next_power_of_two());
    };
    text.to_str().and_then(|text| text.parse().ok()).filter(|lanes| [4, 8, 16].contains(lanes)).ok_or_else(|| {
        Error::new(ErrorKind::InvalidInput, format!("{LANES_VARIABLE} is {text:?}: set it to 4, 8 or 16, or unset it"))
    })
}
