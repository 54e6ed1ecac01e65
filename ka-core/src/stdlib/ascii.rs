//! Text: bytes, `char`s, slices of bytes, and string literals.

use super::primitives::{cast, retype};
use crate::lower::Val;
use ka_ir::CompareOp;
use ka_macros::twins;

macro_rules! ascii {
    ($twins:ident: $ty:ty { $($own:tt)* }) => {
        #[twins($twins)]
        impl $ty {
            fn is_ascii(&self) -> bool {
                (*self as u32) < 128
            }

            fn is_ascii_digit(&self) -> bool {
                *self as u32 - ('0' as u32) < 10
            }

            fn is_ascii_lowercase(&self) -> bool {
                *self as u32 - ('a' as u32) < 26
            }

            fn is_ascii_uppercase(&self) -> bool {
                *self as u32 - ('A' as u32) < 26
            }

            fn is_ascii_alphabetic(&self) -> bool {
                self.is_ascii_lowercase() | self.is_ascii_uppercase()
            }

            fn is_ascii_alphanumeric(&self) -> bool {
                self.is_ascii_alphabetic() | self.is_ascii_digit()
            }

            fn is_ascii_hexdigit(&self) -> bool {
                self.is_ascii_digit() | ((*self as u32 | 32) - ('a' as u32) < 6)
            }

            fn is_ascii_whitespace(&self) -> bool {
                matches!(*self as u32, 9 | 10 | 12 | 13 | 32)
            }

            fn eq_ignore_ascii_case(&self, other: &Self) -> bool {
                self.to_ascii_lowercase() == other.to_ascii_lowercase()
            }

            fn to_ascii_lowercase(&self) -> Self {
                cast(*self as u32 + 32 * self.is_ascii_uppercase() as u32)
            }

            fn to_ascii_uppercase(&self) -> Self {
                cast(*self as u32 - 32 * self.is_ascii_lowercase() as u32)
            }

            fn is_ascii_graphic(&self) -> bool {
                *self as u32 - ('!' as u32) < 94
            }

            fn is_ascii_punctuation(&self) -> bool {
                self.is_ascii_graphic() & !self.is_ascii_alphanumeric()
            }

            fn is_ascii_control(&self) -> bool {
                matches!(*self as u32, 0..32 | 127)
            }

            fn make_ascii_lowercase(&mut self) {
                *self = self.to_ascii_lowercase();
            }

            fn make_ascii_uppercase(&mut self) {
                *self = self.to_ascii_uppercase();
            }

            $($own)*
        }
    };
}
ascii!(ByteTwins: u8 {});
ascii!(CharTwins: char {
    fn from_u32(code: u32) -> Option<char> {
        (code < 0x11_0000 && code >> 11 != 0x1b).then_some(retype(code))
    }

    fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36, "from_digit: radix is too high (maximum 36)");
        (digit < radix).then_some(retype(if digit < 10 { '0' as u32 + digit } else { 'a' as u32 + digit - 10 }))
    }

    fn to_digit(self, radix: u32) -> Option<u32> {
        assert!(radix >= 2 && radix <= 36, "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive");
        let digit = if self.is_ascii_digit() { self as u32 - '0' as u32 } else { (self as u32 | 32) - 'a' as u32 + 10 };
        (self.is_ascii_alphanumeric() && digit < radix).then_some(digit)
    }

    fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }

    fn len_utf8(self) -> usize {
        1 + (self as u32 >= 0x80) as usize + (self as u32 >= 0x800) as usize + (self as u32 >= 0x1_0000) as usize
    }

    fn len_utf16(self) -> usize {
        1 + (self as u32 >= 0x1_0000) as usize
    }
});

#[twins(ByteSliceTwins)]
impl [u8] {
    fn is_ascii(&self) -> bool {
        self.iter().all(|&byte| byte < 128)
    }

    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| u8::eq_ignore_ascii_case(a, b))
    }

    fn make_ascii_lowercase(&mut self) {
        self.iter_mut().for_each(u8::make_ascii_lowercase);
    }

    fn make_ascii_uppercase(&mut self) {
        self.iter_mut().for_each(u8::make_ascii_uppercase);
    }

    fn trim_ascii_start(&self) -> &[u8] {
        &self[self.iter().position(|byte| !byte.is_ascii_whitespace()).unwrap_or(self.len())..]
    }

    fn trim_ascii_end(&self) -> &[u8] {
        &self[..self.iter().rposition(|byte| !byte.is_ascii_whitespace()).map_or(0, |last| last + 1)]
    }

    fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }
}

#[twins(TextTwins)]
impl str {
    fn as_bytes(&self) -> &[u8] {
        builtin!(|cx, [text]| match cx.known_text(text)? {
            Some(text) => Ok(cx.bytes(text.as_bytes())),
            None => cx.unsupported("a kernel can't read a `str` that it has chosen or stored: use `&[u8]`"),
        })
    }

    fn len(&self) -> usize {
        self.as_bytes().len()
    }

    fn is_empty(&self) -> bool {
        self.as_bytes().is_empty()
    }

    fn bytes(&self) -> std::str::Bytes<'_> {
        super::slice::runs(self.as_bytes(), self.len(), 1)
    }
}

/// Lowering holds a text as a number that equal texts share.
#[twins]
impl super::mirror::PartialEq for str {
    fn eq(&self, other: &str) -> bool {
        builtin!(|cx, [a, b]| {
            let [a, b] = [a, b].map(|text| cx.referent(text).and_then(|text| cx.field(&text, 0)).map(Val::Ref));
            cx.comparison(CompareOp::Eq, a?, b?).map(Into::into)
        })
    }
}
