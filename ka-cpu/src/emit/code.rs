//! Indented lines of C.

/// Deeper code is not indented further, so that the source stays linear in the kernel's size.
const MAX_INDENT: usize = 24;

pub struct Code {
    pub text: String,
    depth: usize,
}

impl Code {
    /// Code that stands in the body of a function.
    pub fn in_function() -> Self {
        Self { text: String::new(), depth: 1 }
    }

    /// Whether scopes are better left out from here on, since clang refuses more than 256 levels of braces.
    pub fn is_deep(&self) -> bool {
        self.depth >= MAX_INDENT
    }

    /// Adds a line. One that ends with `{` indents what follows, up to one that starts with `}`.
    pub fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}'));
        self.text.extend(std::iter::repeat_n("    ", self.depth.min(MAX_INDENT)));
        self.text.extend([line, "\n"]);
        self.depth += usize::from(line.ends_with('{') && !line.starts_with("//"));
    }
}

/// Adds a formatted line to a writer's code. The arguments may use the writer.
macro_rules! put {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.code.line(&line)
    }};
}
pub(super) use put;
