//! `Hasher`.

use ka_macros::twins;

macro_rules! hasher {
    ($($unsigned:ident($from:ty), $signed:ident($other:ty);)*) => {
        #[twins]
        #[diagnostic::on_unimplemented(
            message = "a kernel can't hash with `{Self}`",
            note = "add `#[ka::device]` to its `impl Hasher`"
        )]
        pub trait DeviceHasher {
            fn finish(&self) -> u64;

            fn write(&mut self, bytes: &[u8]);

            $(fn $unsigned(&mut self, value: $from) {
                self.write(&value.to_ne_bytes());
            }

            fn $signed(&mut self, value: $other) {
                self.$unsigned(value as $from);
            })*
        }

        #[twins]
        impl<H: DeviceHasher + ?Sized> DeviceHasher for &mut H {
            fn finish(&self) -> u64 {
                H::finish(*self)
            }

            fn write(&mut self, bytes: &[u8]) {
                H::write(*self, bytes);
            }

            $(fn $unsigned(&mut self, value: $from) {
                H::$unsigned(*self, value);
            }

            fn $signed(&mut self, value: $other) {
                H::$signed(*self, value);
            })*
        }
    };
}
hasher! {
    write_u8(u8), write_i8(i8);
    write_u16(u16), write_i16(i16);
    write_u32(u32), write_i32(i32);
    write_u64(u64), write_i64(i64);
    write_u128(u128), write_i128(i128);
    write_usize(usize), write_isize(isize);
}

#[twins]
impl DeviceHasher for crate::twin::Probe {
    fn finish(&self) -> u64 {
        0
    }

    fn write(&mut self, _: &[u8]) {}
}
