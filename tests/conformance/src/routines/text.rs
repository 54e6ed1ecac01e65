//! Parsers and encoders.

#[ka::device]
mod calculator {
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Token {
        Number(i32),
        Operator(u8),
        Open,
        Close,
    }

    #[derive(Debug, PartialEq)]
    pub enum Error {
        Unexpected { byte: u8 },
        Full,
        Syntax(&'static str),
    }

    struct Stack<T, const N: usize> {
        items: [Option<T>; N],
        len: usize,
    }

    impl<T: Copy, const N: usize> Stack<T, N> {
        const fn new() -> Self {
            Self { items: [None; N], len: 0 }
        }

        fn push(&mut self, item: T) -> Result<(), Error> {
            *self.items.get_mut(self.len).ok_or(Error::Full)? = Some(item);
            self.len += 1;
            Ok(())
        }

        fn pop(&mut self) -> Option<T> {
            self.len = self.len.checked_sub(1)?;
            self.items[self.len].take()
        }

        fn top(&self) -> Option<&T> {
            self.items[..self.len].last()?.as_ref()
        }
    }

    fn tokens(text: &[u8]) -> impl Iterator<Item = Result<Token, Error>> + '_ {
        let mut bytes = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).peekable();
        core::iter::from_fn(move || {
            Some(Ok(match bytes.next()? {
                digit @ b'0'..=b'9' => {
                    let mut value = i32::from(digit - b'0');
                    while let Some(digit) = bytes.next_if(u8::is_ascii_digit) {
                        value = value * 10 + (digit as char).to_digit(10)? as i32;
                    }
                    Token::Number(value)
                }
                b'(' => Token::Open,
                b')' => Token::Close,
                byte if b"+-*/".contains(&byte) => Token::Operator(byte),
                byte => return Some(Err(Error::Unexpected { byte })),
            }))
        })
    }

    fn apply(operator: u8, values: &mut Stack<i32, 4>) -> Result<(), Error> {
        let (Some(b), Some(a)) = (values.pop(), values.pop()) else { return Err(Error::Syntax("no operand")) };
        values.push(match operator {
            b'+' => a + b,
            b'-' => a - b,
            b'*' => a * b,
            _ => a.checked_div(b).ok_or(Error::Syntax("division by zero"))?,
        })
    }

    pub fn evaluate(text: &[u8]) -> Result<i32, Error> {
        let (mut values, mut waiting) = (Stack::new(), Stack::<Token, 4>::new());
        let binding = |token| match token {
            Token::Operator(b'*' | b'/') => 2,
            Token::Operator(_) => 1,
            _ => 0,
        };
        for token in tokens(text).chain([Ok(Token::Close)]) {
            match token? {
                Token::Number(value) => values.push(value)?,
                Token::Open => waiting.push(Token::Open)?,
                token => {
                    while let Some(&top @ Token::Operator(operator)) = waiting.top()
                        && binding(top) >= binding(token)
                    {
                        waiting.pop();
                        apply(operator, &mut values)?;
                    }
                    if token == Token::Close { _ = waiting.pop() } else { waiting.push(token)? }
                }
            }
        }
        values.pop().ok_or(Error::Syntax("empty"))
    }
}

#[ka::device]
fn calculate(text: [u8; 12]) -> i32 {
    use calculator::Error::*;
    match calculator::evaluate(&text) {
        Ok(value) => value,
        Err(Unexpected { byte }) => -1000 - byte as i32,
        Err(Full) => -2000,
        Err(Syntax(_)) => -3000,
    }
}
same_as_host!(a_calculator: calculate([u8; 12]) -> i32,
    [*b"12 + 3*4 - 5", *b"(1+2)*(30/4)", *b"1 / (2 - 2) ", *b"((((((1)))))", *b"2 ^ 8       ", *b"            "]);

#[ka::device]
mod checksum {
    pub const ALPHABET: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    static TABLE: [u32; 256] = {
        let mut table = [0; 256];
        let mut byte = 0;
        while byte < 256 {
            table[byte] = entry(byte as u32);
            byte += 1;
        }
        table
    };

    const fn entry(mut crc: u32) -> u32 {
        let mut bit = 0;
        while bit < 8 {
            crc = (crc >> 1) ^ (0xedb8_8320 & (crc & 1).wrapping_neg());
            bit += 1;
        }
        crc
    }

    pub fn crc32<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> u32 {
        !bytes.into_iter().fold(!0, |crc, byte| TABLE[usize::from(crc as u8 ^ byte)] ^ crc >> 8)
    }

    pub fn base64(input: &[u8], output: &mut [u8]) {
        for (from, to) in input.chunks(3).zip(output.chunks_exact_mut(4)) {
            let mut group = [0; 4];
            group[1..][..from.len()].copy_from_slice(from);
            let bits = u32::from_be_bytes(group);
            for (k, letter) in to.iter_mut().enumerate() {
                *letter = if k > from.len() { b'=' } else { ALPHABET.as_bytes()[(bits >> (18 - 6 * k)) as usize & 63] };
            }
        }
    }
}

#[ka::device]
fn tag(n: u32) -> [u8; 8] {
    let mut text = [0; 8];
    checksum::base64(&checksum::crc32(&n.to_le_bytes()).to_be_bytes(), &mut text);
    text
}
same_as_host!(a_crc_in_base_64: tag(u32) -> [u8; 8], 0..10);
