//! One launch of one kernel, through the backend traits.

use ka_core::backend::{Backend, Bytes, Cause, CompileJob, Driver, Fault, Launch, Listing};
use ka_core::{Error, ErrorKind, Result};
use ka_interpreter::Interpreter;
use ka_ir::{Kernel, Type, analysis, passes, validate};

/// Each buffer starts this far into its allocation and ends as far before its end. It is a whole number
/// of elements of up to 6 words of 1, 2, 4 or 8 bytes.
const MARGIN: usize = 480;

/// What the margins hold.
const CANARY: u8 = 0xA5;

/// A kernel with all that a launch of it needs.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// The kernel, as lowered.
    pub kernel: Kernel,
    /// The number of items in each dimension.
    pub shape: Vec<u64>,
    /// The bits of each parameter.
    pub scalars: Vec<u64>,
    /// What each buffer holds at the start, by slot.
    pub buffers: Vec<Vec<u8>>,
}

/// What a launch did.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// What each buffer holds at the end.
    pub buffers: Vec<Vec<u8>>,
    /// The fault, if there was one.
    pub fault: Option<Fault>,
}

impl Outcome {
    /// How it differs from what was expected, if it does. After a fault, buffers do not count.
    pub fn difference(&self, expected: &Self) -> Option<String> {
        if self.fault != expected.fault {
            return Some(format!("the fault is {:?}, but should be {:?}", self.fault, expected.fault));
        }
        let mut buffers = self.buffers.iter().zip(&expected.buffers).enumerate().filter(|_| self.fault.is_none());
        buffers.find_map(|(slot, (actual, expected))| {
            let mut words = actual.chunks(8).zip(expected.chunks(8)).enumerate();
            let (word, (actual, expected)) = words.find(|(_, (actual, expected))| actual != expected)?;
            Some(format!("word {word} of buffer {slot} is {actual:02x?}, but should be {expected:02x?}"))
        })
    }
}

impl Case {
    /// Runs it on the interpreter, which checks every access.
    pub fn interpret(&self) -> Result<Outcome> {
        let driver = Interpreter.open(0)?;
        // SAFETY: the interpreter relies on nothing that the kernel promises.
        unsafe { self.run_as(&*driver, &self.kernel) }
    }

    /// Optimises it, and runs it on `driver`. A write just outside a buffer is an error.
    ///
    /// # Safety
    ///
    /// The kernel must stay inside its memories, and the launch must keep the promise of
    /// [`Kernel::narrow`]. The first is so if [`interpret`](Self::interpret) reports no fault.
    pub unsafe fn run(&self, driver: &dyn Driver) -> Result<Outcome> {
        check(&self.kernel)?;
        let mut optimised = self.kernel.clone();
        passes::optimise(&mut optimised);
        // SAFETY: the caller's promise.
        unsafe { self.run_as(driver, &optimised) }
    }

    /// As [`run`](Self::run), but the driver is given `optimised` as the optimised form.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run).
    pub unsafe fn run_as(&self, driver: &dyn Driver, optimised: &Kernel) -> Result<Outcome> {
        check(optimised)?;
        let program = driver.compile(&CompileJob::new(&self.kernel, optimised), &mut Listing::default())?;
        let queue = driver.queue()?;
        let mut images: Vec<_> =
            self.buffers.iter().map(|buffer| [&[CANARY; MARGIN], &buffer[..], &[CANARY; MARGIN]].concat()).collect();
        let allocations = images.iter().map(|image| driver.allocate(image.len())).collect::<Result<Vec<_>>>()?;
        let whole = |slot: usize| Bytes {
            allocation: &*allocations[slot],
            offset: 0,
            len: self.buffers[slot].len() + 2 * MARGIN,
        };
        images.iter().enumerate().try_for_each(|(slot, image)| queue.write(whole(slot), image))?;

        let inner = |slot: usize| Bytes { offset: MARGIN, len: self.buffers[slot].len(), ..whole(slot) };
        let buffers: Vec<_> = (0..images.len()).map(inner).collect();
        let launch = Launch::new(&self.shape, &self.scalars, &buffers, 1);
        // SAFETY: the caller's promise.
        unsafe { queue.launch(&*program, &launch) }?;
        queue.wait()?;
        let mut faults = Vec::new();
        queue.take_faults(0..2, &mut faults)?;

        for (slot, image) in images.iter_mut().enumerate() {
            queue.read(whole(slot), image)?;
            let after = image.split_off(image.len() - MARGIN);
            if image.drain(..MARGIN).chain(after).any(|byte| byte != CANARY) {
                return Err(Error::new(ErrorKind::Internal, format!("the kernel wrote outside buffer {slot}")));
            }
        }
        let mut fault = faults.pop();
        if let Some(Fault { cause: Cause::Check { site, values }, .. }) = &mut fault {
            // Only the bits that the message shows are specified.
            let mut masks = self.kernel.sites[*site].value_types().map(Type::mask);
            values.iter_mut().for_each(|value| *value &= masks.next().unwrap_or(0));
        }
        Ok(Outcome { buffers: images, fault })
    }
}

/// What `ka-core` makes sure of before a backend sees a kernel.
fn check(kernel: &Kernel) -> Result<()> {
    validate(kernel).map_err(|error| Error::new(ErrorKind::Internal, error.to_string()))?;
    match analysis::divergent_barrier(kernel).or_else(|| analysis::divergent_exchange(kernel)) {
        Some(at) => Err(Error::new(
            ErrorKind::Internal,
            format!("the barrier or exchange at {at} is in divergent control flow"),
        )),
        None => Ok(()),
    }
}
