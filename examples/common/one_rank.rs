//! Takes the place of `ka::mpi` in a build without that feature. With one rank, there is nothing to move.

use ka::{Device, DeviceSlice, Result};

pub struct Comm;

pub struct Transfer;

impl Comm {
    pub fn world() -> Result<Self> {
        Ok(Self)
    }

    pub fn rank(&self) -> usize {
        0
    }

    pub fn size(&self) -> usize {
        1
    }

    pub fn device(&self) -> Result<Device> {
        Device::best()
    }

    pub fn send<T>(&self, _: &DeviceSlice<T>, to: usize) -> Result<Transfer> {
        unreachable!("there is no other rank, such as {to}")
    }

    pub fn receive<T>(&self, _: &mut DeviceSlice<T>, from: usize) -> Result<Transfer> {
        unreachable!("there is no other rank, such as {from}")
    }

    pub fn exchange<T>(
        &self,
        _: &DeviceSlice<T>,
        to: Option<usize>,
        _: &mut DeviceSlice<T>,
        from: Option<usize>,
    ) -> Result<Transfer> {
        assert_eq!((to, from), (None, None), "there is no other rank");
        Ok(Transfer)
    }

    pub fn all_reduce<T>(&self, _: &mut DeviceSlice<T>, _: impl Fn(T, T) -> T) -> Result<Transfer> {
        Ok(Transfer)
    }
}

impl Transfer {
    pub fn wait(self) -> Result<()> {
        Ok(())
    }
}
