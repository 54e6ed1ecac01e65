#![allow(dead_code, unused_imports)]

mod on_an_array {
    trait Ext {
        fn len(&self) -> usize;
    }

    impl Ext for [u32; 3] {
        fn len(&self) -> usize {
            99
        }
    }

    #[ka::device]
    fn length(a: [u32; 3]) -> usize {
        a.len()
    }
}

mod on_a_reference {
    trait Power {
        fn pow(self, exponent: u32) -> u32;
    }

    impl Power for &u32 {
        fn pow(self, _: u32) -> u32 {
            0
        }
    }

    #[ka::device]
    fn square(v: u32) -> u32 {
        (&v).pow(2)
    }
}

mod on_every_type {
    trait Empty {
        fn is_empty(&self) -> bool {
            false
        }
    }

    impl<T> Empty for T {}

    #[ka::device]
    fn is_empty(row: &mut [u32]) -> bool {
        row.is_empty()
    }
}

mod by_value {
    trait Ascii {
        fn is_ascii(self) -> bool;
    }

    impl Ascii for u8 {
        fn is_ascii(self) -> bool {
            false
        }
    }

    #[ka::device]
    fn is_ascii(byte: u8) -> bool {
        byte.is_ascii()
    }
}

mod before_a_deref {
    #[ka::device]
    struct Row([u32; 2]);

    #[ka::device]
    impl std::ops::Deref for Row {
        type Target = [u32; 2];
        fn deref(&self) -> &[u32; 2] {
            &self.0
        }
    }

    impl Row {
        fn len(&self) -> usize {
            7
        }
    }

    impl std::ops::Index<usize> for Row {
        type Output = u32;
        fn index(&self, _: usize) -> &u32 {
            &7
        }
    }

    #[ka::device]
    fn length(row: &Row) -> usize {
        row.len()
    }

    #[ka::device]
    fn first(row: &Row) -> u32 {
        row[0]
    }
}

mod generic {
    #[ka::device]
    #[derive(Default)]
    struct Cell(u32);

    impl Cell {
        fn default<T: Default + Into<u32>>() -> Self {
            Self(T::default().into())
        }
    }
}

fn main() {}
