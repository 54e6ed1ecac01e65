//! A kernel that a launch looked up, and its code at each level.

use super::warntype;
use crate::driver::VendorLevel;
use crate::host::compile::build::{Build, BuildKey};
use crate::host::context::Context;
use crate::{Error, Result};
use std::fmt;
use std::sync::Arc;

/// A form that a kernel takes on its way to a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// Our IR, as it came from Rust.
    Lowered,
    /// Our IR, as optimised for the device.
    Typed,
    /// What will be slow on the device, by source line.
    Warntype,
    /// What the vendor's compiler was given, such as OpenCL C.
    Source,
    /// The LLVM IR that the vendor's compiler made.
    Llvm,
    /// The assembly that the vendor's compiler made.
    Native,
}

impl Level {
    /// Every level, from the top down.
    pub const ALL: &[Self] = &[Self::Lowered, Self::Typed, Self::Warntype, Self::Source, Self::Llvm, Self::Native];
}

/// As in the name of its macro.
impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A kernel that a launch looked up, as compiled for one device. A clone keeps the code alive.
#[derive(Clone)]
pub struct Job {
    build: Arc<Build>,
    tuning: Option<Arc<str>>,
    was_cached: bool,
    /// Last, since the driver must outlive the build's program.
    context: Arc<Context>,
}

impl Job {
    pub(crate) fn new(context: &Arc<Context>, build: &Arc<Build>, tuning: Option<Arc<str>>, was_cached: bool) -> Self {
        Self { build: build.clone(), tuning, was_cached, context: context.clone() }
    }

    /// The name of the kernel's function.
    pub fn name(&self) -> &str {
        self.build.source.name
    }

    /// The name with its generic arguments, such as `saxpy<f32>`.
    pub fn full_name(&self) -> String {
        format!("{}{}", self.name(), (self.build.source.generics)())
    }

    /// The name of the device.
    pub fn device_name(&self) -> &str {
        &self.context.info.name
    }

    /// The name of the device's backend.
    pub fn backend(&self) -> &'static str {
        self.context.backend
    }

    /// Whether the launch found it compiled already.
    pub fn was_cached(&self) -> bool {
        self.was_cached
    }

    /// Which launches this code was tuned for, and why it was chosen. It is `None` until tuning has decided.
    pub fn tuning(&self) -> Option<&str> {
        self.tuning.as_deref()
    }

    /// Why it failed to compile, if it did.
    pub fn error(&self) -> Option<&Error> {
        self.build.program.as_ref().err()
    }

    /// Its code, trimmed to the kernel. It is `None` if the backend has no such level, or if the compile
    /// failed before it.
    pub fn code(&self, level: Level) -> Result<Option<String>> {
        self.text(level, false)
    }

    /// As [`code`](Self::code), but the whole module.
    pub fn raw_code(&self, level: Level) -> Result<Option<String>> {
        self.text(level, true)
    }

    pub(super) fn stop_counting(&self) {
        self.build.program.iter().for_each(|program| program.count_paths(false));
    }

    /// Equal for jobs that have the same code, while they live.
    pub(super) fn identity(&self) -> (*const Context, BuildKey, bool, Option<Arc<str>>) {
        (Arc::as_ptr(&self.context), self.build.key, self.error().is_some(), self.tuning.clone())
    }

    /// A header and the code, or why there is none. `comment` starts each line that is not code.
    pub(super) fn section(&self, level: Level, raw: bool, comment: &str) -> String {
        let mut notes = format!("kernel {self}\n");
        notes.extend(self.tuning().map(|reason| format!("{reason}\n")));
        if let Some(error) = self.error() {
            notes += &format!("it failed to compile: {error}\n");
        }
        let code = self.text(level, raw);
        match &code {
            Ok(Some(_)) => {}
            Ok(None) => notes += &self.absence(level),
            Err(error) => notes += &format!("its {level} level can't be shown: {error}"),
        }
        let mut section: String = notes.lines().map(|line| format!("{comment} {line}\n")).collect();
        if let Ok(Some(code)) = code {
            section.extend([code.trim_end(), "\n"]);
        }
        section
    }

    fn text(&self, level: Level, raw: bool) -> Result<Option<String>> {
        let (stages, program) = (&self.build.stages, self.build.program.as_deref().ok());
        let vendor = |level| program.map_or(Ok(None), |program| self.context.call(|_| program.show(level, raw)));
        match level {
            Level::Lowered => Ok(stages.lowered.as_ref().map(ToString::to_string)),
            Level::Typed => Ok(stages.typed().map(ToString::to_string)),
            Level::Warntype => {
                // Not the backend's IR, which has loops that the user never wrote.
                let Some(kernel) = &stages.optimised else { return Ok(None) };
                let warnings = program.map_or(Ok(Vec::new()), |program| self.context.call(|_| program.warnings()))?;
                Ok(Some(warntype::report(kernel, &self.context.info, &stages.listing, warnings)))
            }
            Level::Source => Ok(stages.listing.source.clone()),
            Level::Llvm => vendor(VendorLevel::Llvm),
            Level::Native => vendor(VendorLevel::Native),
        }
    }

    /// Says that there is no such level, and names the nearest one above that has code.
    fn absence(&self, level: Level) -> String {
        let why = match self.error() {
            Some(_) => format!("it did not reach the {level} level"),
            None => format!("the {} backend has no {level} level", self.backend()),
        };
        let mut above = Level::ALL.iter().rev().skip_while(|&&other| other != level).skip(1);
        match above.find(|&&other| other != Level::Warntype && matches!(self.code(other), Ok(Some(_)))) {
            Some(nearest) => format!("{why}; the nearest is `device_code_{nearest}!`"),
            None => why,
        }
    }
}

/// As in `saxpy<f32> on NAME (cpu)`.
impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {} ({})", self.full_name(), self.device_name(), self.backend())
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut job = f.debug_struct("Job");
        job.field("kernel", &format_args!("{self}")).field("was_cached", &self.was_cached);
        job.field("error", &self.error()).finish()
    }
}
