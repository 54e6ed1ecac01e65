"""Shows that the check finds each kind of cycle, and only cycles."""

import tempfile
import unittest
from pathlib import Path

from cycles import cycles
from source import read_crate

# `a` depends on `b`. Each test gives the rest of `b`.
LIB = "#[macro_use] mod a; mod b; mod c; pub use a::{A, A as Renamed}; pub use c::*;"
A = "use crate::b::B; pub struct A; pub fn f() {} macro_rules! m { () => {} }"
C = "pub struct C(crate::A);"


def found(files: dict[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        return [line.split(" (")[0] for line in cycles(read_crate(Path(folder, "lib.rs")))]


def with_b(text: str) -> list[str]:
    return found({"lib.rs": LIB, "a.rs": A, "b/mod.rs": f"pub struct B; {text}", "c.rs": C})


class Cycles(unittest.TestCase):
    def test_each_way_to_name_a_sibling_closes_a_cycle(self) -> None:
        for text in [
            "use crate::a::A;",
            "use super::{a::{self, f}};",
            "use crate::Renamed;",
            "fn g() { crate::a::f() }",
            "fn g() { (0..crate::a::f()).len() }",
            "use super::*; fn g(_: A) {}",
            "mod inner { fn g(_: super::super::A) {} }",
            "fn g() { m!() }",
            "fn g<'a>(_: &'a str) -> crate::A { '\"' }",
            "#[cfg(test)] mod tests; use crate::A;",
        ]:
            with self.subTest(text):
                self.assertEqual(with_b(text), ["a -> b", "b -> a"])

    def test_a_cycle_may_be_long_and_pass_a_glob(self) -> None:
        self.assertEqual(with_b("use crate::C;"), ["a -> b", "b -> c", "c -> a"])

    def test_comments_text_and_tests_name_nothing(self) -> None:
        for text in [
            "",
            "/// [`crate::A`]\n /* crate::A */",
            'const S: [&str; 2] = ["crate::A", r#"" crate::A"#];',
            "#[cfg(test)] mod tests { use crate::A; }",
            "use std::a::A;",
        ]:
            with self.subTest(text):
                self.assertEqual(with_b(text), [])

    def test_children_may_use_their_parent_but_not_each_other_through_it(self) -> None:
        parent = "mod x { pub struct X(super::B, super::Y); } mod y { pub struct Y(super::%s); } use {x::X, y::Y};"
        self.assertEqual(with_b(parent % "B"), [])
        self.assertEqual(with_b(parent % "X"), ["b::x -> y", "b::y -> x"])
