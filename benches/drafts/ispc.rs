//! Loads and runs the kernels of `peers.ispc`, which `scripts/ispc-drafts` builds once for each width.

use bytemuck::{Pod, cast_slice_mut};
use libloading::Library;
use rayon::prelude::*;
use std::error::Error;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

const PARTS_PER_THREAD: usize = 64;

type Rows = unsafe extern "C" fn(i32, i32, *mut u8, *const u8, *const u8, i32, i32);

/// The kernels, as built for one of ISPC's targets.
pub struct Width {
    pub target: String,
    library: Library,
}

pub fn widths(folder: &Path) -> Result<Vec<Width>, Box<dyn Error>> {
    let mut widths = Vec::new();
    for entry in folder.read_dir().map_err(|error| format!("{}: {error}", folder.display()))? {
        let path = entry?.path();
        if let Some(target) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".so")) {
            // SAFETY: the script's libraries run nothing as they load.
            widths.push(Width { target: target.into(), library: unsafe { Library::new(&path) }? });
        }
    }
    if widths.is_empty() {
        return Err(format!("{} has none of the libraries of scripts/ispc-drafts", folder.display()).into());
    }
    Ok(widths)
}

/// A kernel of `peers.ispc`, with its own copies of its data.
pub struct Twin {
    name: &'static str,
    rows: usize,
    sizes: [usize; 2],
    inputs: [Pages; 2],
    output: Pages,
}

impl Twin {
    /// # Safety
    ///
    /// With these rows and sizes the kernel must stay inside `inputs`, and inside an output of `bytes`.
    pub unsafe fn new(name: &'static str, rows: usize, bytes: usize, inputs: [&[u8]; 2], sizes: [usize; 2]) -> Self {
        let (inputs, output) = ([0, 1].map(|k| Pages::of(inputs[k], k)), Pages::of(&vec![0; bytes], 2));
        Self { name, rows, sizes, inputs, output }
    }

    pub fn output<T: Pod>(&mut self) -> &mut [T] {
        cast_slice_mut(self.output.bytes())
    }

    /// Shares the rows among `rayon`'s threads.
    pub fn run(&mut self, width: &Width) -> Result<(), libloading::Error> {
        let Self { name, rows, sizes: [m, n], .. } = *self;
        // A power of two, so that rows which are lanes fill their vectors.
        let step = rows.div_ceil(PARTS_PER_THREAD * rayon::current_num_threads()).next_power_of_two();
        // SAFETY: every kernel of `peers.ispc` has this signature.
        let kernel = *unsafe { width.library.get::<Rows>(name.as_bytes()) }?;
        let output = AtomicPtr::new(self.output.bytes().as_mut_ptr());
        let [a, b] = self.inputs.each_mut().map(|input| &*input.bytes());
        (0..rows.div_ceil(step)).into_par_iter().for_each(|part| {
            let [lo, hi] = [part, part + 1].map(|part| rows.min(part * step) as i32);
            // SAFETY: the caller of `new` vouched for the arguments, and each call has rows of its own.
            unsafe { kernel(lo, hi, output.load(Relaxed), a.as_ptr(), b.as_ptr(), m as i32, n as i32) }
        });
        Ok(())
    }
}

/// Memory that is as good as that of `ka`'s buffers: aligned, in huge pages, and staggered in the cache's sets.
struct Pages {
    memory: Vec<u8>,
    used: Range<usize>,
}

impl Pages {
    fn of(data: &[u8], number: usize) -> Self {
        const HUGE_PAGE: usize = 2 << 20;
        let stagger = number * 19 * 128;
        let len = (stagger + data.len()).next_multiple_of(HUGE_PAGE);
        // So large a block is fresh from the system, with no small pages in it yet.
        let mut memory = vec![0u8; len.max(32 << 20) + HUGE_PAGE];
        let first = memory.as_ptr().align_offset(HUGE_PAGE);
        #[cfg(target_os = "linux")]
        // SAFETY: the pages are inside `memory`, and the advice leaves their contents as they are.
        unsafe {
            libc::madvise(memory[first..].as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE)
        };
        let used = first + stagger..first + stagger + data.len();
        memory[used.clone()].copy_from_slice(data);
        Self { memory, used }
    }

    fn bytes(&mut self) -> &mut [u8] {
        &mut self.memory[self.used.clone()]
    }
}
