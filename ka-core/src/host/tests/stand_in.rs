//! A stand-in driver. It keeps real bytes, but runs no kernel: it only notes what it was asked to launch.

use crate::backend::*;
use crate::{Device, Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

type OnCompile = Arc<dyn Fn(&ir::Kernel) -> Result<()> + Send + Sync>;

type Cost = fn(&Seen) -> f64;

/// What a test sets and sees of the driver.
#[derive(Default)]
pub struct Controls {
    pub on_compile: Option<OnCompile>,
    /// The next launch fails its first check at this item, with the values 4 and 70.
    pub fault_at: Option<u64>,
    /// Every wait fails with this.
    pub wait_error: Option<ErrorKind>,
    /// This many allocations fail.
    pub failing_allocations: usize,
    /// The seconds that each launch takes by the stand-in's own clock. With this it has events, and is tunable.
    pub cost: Option<Cost>,
    now: f64,
    pub waits: usize,
    pub last: Option<Seen>,
    mailbox: BTreeMap<u32, Fault>,
}

/// A launch, as the driver saw it.
#[derive(Clone)]
pub struct Seen {
    pub kernel: Arc<ir::Kernel>,
    pub shape: Vec<u64>,
    pub group_hint: Option<Vec<u32>>,
    pub scalars: Vec<u64>,
    pub buffers: Vec<Range<usize>>,
}

#[derive(Clone)]
pub struct StandIn {
    info: DeviceInfo,
    pub controls: Arc<Mutex<Controls>>,
}

impl StandIn {
    pub fn new(info: DeviceInfo) -> Self {
        Self { info, controls: Arc::default() }
    }

    /// A device with groups of up to 256 and usually 64, 16 KiB of each memory and no features.
    pub fn open() -> (Device, Self) {
        Self::open_as(DeviceInfo::new("Stand-in", DeviceKind::Simulator))
    }

    pub fn open_as(info: DeviceInfo) -> (Device, Self) {
        let driver = Self::new(info);
        (Device::new("stand-in", Box::new(driver.clone())).unwrap(), driver)
    }

    pub fn open_timed(info: DeviceInfo, cost: Cost) -> (Device, Self) {
        let driver = Self::new(info);
        driver.controls.lock().cost = Some(cost);
        (Device::new("stand-in", Box::new(driver.clone())).unwrap(), driver)
    }

    pub fn last(&self) -> Seen {
        self.controls.lock().last.clone().unwrap()
    }

    pub fn fault_next(&self, item: u64) {
        self.controls.lock().fault_at = Some(item);
    }

    pub fn on_compile(&self, action: impl Fn(&ir::Kernel) -> Result<()> + Send + Sync + 'static) {
        self.controls.lock().on_compile = Some(Arc::new(action));
    }
}

struct Memory(Mutex<Vec<u8>>);
impl Allocation for Memory {}

fn with_bytes<R>(bytes: Bytes<'_>, work: impl FnOnce(&mut [u8]) -> R) -> Result<R> {
    assert_ne!(bytes.len, 0, "a driver is never asked to move nothing");
    let memory: &Memory = (bytes.allocation as &dyn Any).downcast_ref().unwrap();
    Ok(work(&mut memory.0.lock()[bytes.offset..][..bytes.len]))
}

struct Compiled(Arc<ir::Kernel>);

impl Program for Compiled {
    fn show(&self, level: VendorLevel, raw: bool) -> Result<Option<String>> {
        Ok((level == VendorLevel::Native).then(|| if raw { "stand-in module" } else { "stand-in kernel" }.into()))
    }

    fn warnings(&self) -> Result<Vec<Warning>> {
        Ok(vec![Warning { at: self.0.at, message: "stand-in spills".into(), cost: 0 }])
    }
}

impl Driver for StandIn {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        assert_ne!(bytes, 0);
        let failing = &mut self.controls.lock().failing_allocations;
        if let Some(left) = failing.checked_sub(1) {
            *failing = left;
            return Err(Error::new(ErrorKind::OutOfMemory, "stand-in is full"));
        }
        Ok(Box::new(Memory(Mutex::new(vec![0xAA; bytes]))))
    }

    fn compile(&self, job: &CompileJob<'_>, listing: &mut Listing) -> Result<Box<dyn Program>> {
        listing.source = Some("stand-in source".into());
        let action = self.controls.lock().on_compile.clone();
        action.map_or(Ok(()), |action| action(job.lowered))?;
        Ok(Box::new(Compiled(Arc::new(job.lowered.clone()))))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(self.clone()))
    }

    fn is_tunable(&self) -> bool {
        self.controls.lock().cost.is_some()
    }

    fn event(&self, _: EventKind) -> Result<Option<Box<dyn Event>>> {
        Ok(self.is_tunable().then(|| Box::new(Time(0.0)) as _))
    }
}

struct Time(f64);

impl Event for Time {
    fn record(&mut self, queue: &dyn Queue) -> Result<()> {
        self.0 = (queue as &dyn Any).downcast_ref::<StandIn>().unwrap().controls.lock().now;
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        panic!("nothing that is tested with events should wait for one")
    }

    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn seconds_since(&self, other: &dyn Event) -> Result<f64> {
        Ok(self.0 - (other as &dyn Any).downcast_ref::<Self>().unwrap().0)
    }
}

impl Queue for StandIn {
    fn write(&self, to: Bytes<'_>, from: &[u8]) -> Result<()> {
        with_bytes(to, |to| to.copy_from_slice(from))
    }

    fn read(&self, from: Bytes<'_>, to: &mut [u8]) -> Result<()> {
        with_bytes(from, |from| to.copy_from_slice(from))
    }

    fn copy(&self, to: Bytes<'_>, from: Bytes<'_>) -> Result<()> {
        self.write(to, &with_bytes(from, |from| from.to_vec())?)
    }

    fn fill(&self, to: Bytes<'_>, pattern: &[u8]) -> Result<()> {
        self.write(to, &pattern.repeat(to.len / pattern.len()))
    }

    unsafe fn launch(&self, program: &dyn Program, launch: &Launch<'_>) -> Result<()> {
        let (mut controls, slot) = (self.controls.lock(), launch.mailbox_slot);
        assert!(slot < MAILBOX_SLOTS && !controls.mailbox.contains_key(&slot), "slot {slot} is not free");
        if let Some(item) = controls.fault_at.take() {
            let cause = Cause::Check { site: ir::Site::new(0), values: [4, 70, 0, 0] };
            controls.mailbox.insert(slot, Fault { slot, item, cause });
        }
        controls.last = Some(Seen {
            kernel: (program as &dyn Any).downcast_ref::<Compiled>().unwrap().0.clone(),
            shape: launch.shape.into(),
            group_hint: launch.group_hint.map(Vec::from),
            scalars: launch.scalars.into(),
            buffers: launch.buffers.iter().map(|bytes| bytes.offset..bytes.offset + bytes.len).collect(),
        });
        controls.now += controls.cost.zip(controls.last.as_ref()).map_or(0.0, |(cost, seen)| cost(seen));
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        let mut controls = self.controls.lock();
        controls.waits += 1;
        controls.wait_error.map_or(Ok(()), |kind| Err(Error::new(kind, "stand-in broke")))
    }

    fn take_faults(&self, slots: Range<u32>, faults: &mut Vec<Fault>) -> Result<()> {
        let mailbox = &mut self.controls.lock().mailbox;
        faults.extend(slots.rev().filter_map(|slot| mailbox.remove(&slot)));
        Ok(())
    }
}
