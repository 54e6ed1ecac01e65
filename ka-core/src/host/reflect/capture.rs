//! What the macros expand to: a guard that collects kernels while it lives, and shows them when it drops.
//!
//! So a macro's expression runs in place, and leaving it by `?` or `return` still shows its kernels.

use super::{Job, Level, files, hook::Installed};
use crate::error::notice;
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// What a macro shows, and where.
#[must_use]
pub struct Options<'a> {
    levels: &'static [Level],
    backend: Option<&'static str>,
    raw: bool,
    to: Option<&'a mut dyn fmt::Write>,
    dir: Option<PathBuf>,
}

impl<'a> Options<'a> {
    /// Prints these levels of each kernel, or of those of one backend.
    pub fn new(levels: &'static [Level], backend: Option<&'static str>) -> Self {
        Self { levels, backend, raw: false, to: None, dir: None }
    }

    /// `to = ..`
    pub fn to(self, to: &'a mut dyn fmt::Write) -> Self {
        Self { to: Some(to), ..self }
    }

    /// `raw = ..`
    pub fn raw(self, raw: bool) -> Self {
        Self { raw, ..self }
    }

    /// `dir = ..`
    pub fn dir(self, dir: impl AsRef<Path>) -> Self {
        Self { dir: Some(dir.as_ref().into()), ..self }
    }

    /// Starts to collect.
    pub fn start(self) -> Capture<'a> {
        let (jobs, backend, mut seen) = (Rc::<RefCell<Vec<Job>>>::default(), self.backend, FxHashSet::default());
        let collected = jobs.clone();
        // The hook borrows nothing, so forgetting the guard only leaks it.
        let hook = Installed::new(move |job| {
            if backend.is_none_or(|backend| backend == job.backend()) && seen.insert(job.identity()) {
                collected.borrow_mut().push(job.clone());
            }
        });
        Capture { options: self, jobs, hook: Some(hook) }
    }

    fn show(&mut self, jobs: &[Job]) {
        if jobs.is_empty() {
            let place = self.backend.map(|backend| format!(" on the {backend} backend")).unwrap_or_default();
            return self.emit(&format!("; no kernel was launched{place}\n"));
        }
        if let Some(dir) = &self.dir {
            jobs.iter().for_each(|job| files::write(job, self.levels, self.raw, dir));
        }
        if self.dir.is_none() || self.to.is_some() {
            let sections = jobs.iter().flat_map(|job| self.levels.iter().map(|&level| self.section(job, level)));
            self.emit(&Vec::from_iter(sections).join("\n"));
        }
    }

    fn section(&self, job: &Job, level: Level) -> String {
        let title = if self.levels.len() > 1 { format!("; ---- {level} ----\n") } else { String::new() };
        title + &job.section(level, self.raw, ";")
    }

    fn emit(&mut self, text: &str) {
        let Some(to) = &mut self.to else { return print!("{text}") };
        if to.write_str(text).is_err() {
            notice("the `to` of a reflection macro refused its text");
        }
    }
}

/// Collects this thread's kernels until it is dropped.
#[must_use]
pub struct Capture<'a> {
    options: Options<'a>,
    jobs: Rc<RefCell<Vec<Job>>>,
    hook: Option<Installed>,
}

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        self.hook = None;
        let jobs = self.jobs.take();
        self.options.show(&jobs);
        jobs.iter().for_each(Job::stop_counting);
    }
}
