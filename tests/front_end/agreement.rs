//! Tests in which a kernel and the host evaluate one expression of `x`, which is 5.

/// The results of a kernel and of the host for this expression of `x`.
macro_rules! both {
    (|$x:ident| $value:expr) => {{
        #[ka::device]
        fn value($x: u32) -> u32 {
            $value
        }
        #[ka::kernel]
        fn run(out: &mut [u32]) {
            out[0] = value(out[0]);
        }
        let device = ka::Device::open("interpreter").unwrap();
        let mut out = device.upload(&[5]).unwrap();
        (device.launch(1, run(&mut out)).and_then(|()| out.read_at(0)), value(5))
    }};
}

macro_rules! gives {
    ($test:ident, $expected:expr, $($closure:tt)*) => {
        #[test]
        fn $test() {
            let (kernel, host) = both!($($closure)*);
            assert_eq!((kernel.unwrap(), host), ($expected, $expected));
        }
    };
}

macro_rules! refused {
    ($test:ident, $words:literal, $($closure:tt)*) => {
        #[test]
        fn $test() {
            let error = both!($($closure)*).0.unwrap_err();
            assert_eq!(error.kind(), ka::ErrorKind::Unsupported, "{error}");
            assert!(error.to_string().contains($words) && error.to_string().contains(file!()), "{error}");
        }
    };
}
