"""Reads a crate's tree of modules from its source, with the names that each defines, imports and mentions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

RustPath = tuple[str, ...]

TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/
    | b?r(?P<hashes>\#*)".*?"(?P=hashes) | "(?:\\.|[^"\\])*" | '(?:\\.[^']*|[^'\\])'
    | '?\w+ | :: | \.\.=? | \S""",
    re.VERBOSE | re.DOTALL,
)
DEFINERS = {"const", "enum", "fn", "static", "struct", "trait", "type", "union"}
# What these hold is code for another crate.
QUOTES = {"quote", "quote_spanned", "parse_quote"}
OPENERS, CLOSERS = {"(", "[", "{"}, {")", "]", "}"}


@dataclass(eq=False)
class Module:
    """Names are kept for the module as a whole, though a `use` may stand in one of its functions."""

    path: RustPath
    parent: "Module | None" = None
    children: dict[str, "Module"] = field(default_factory=dict)
    defined: set[str] = field(default_factory=set)
    macros: set[str] = field(default_factory=set)
    imports: dict[str, RustPath] = field(default_factory=dict)
    globs: list[RustPath] = field(default_factory=list)
    # Each path, with the file and line where it first stands. The call of a macro ends in "!".
    mentions: dict[RustPath, str] = field(default_factory=dict)

    def tree(self) -> Iterator["Module"]:
        yield self
        for child in self.children.values():
            yield from child.tree()


class Reader:
    """Takes the tokens of one file."""

    def __init__(self, file: Path) -> None:
        self.file = file
        # Last first, each with its line.
        self.tokens: list[tuple[str, int]] = []
        text, line, start = file.read_text(), 1, 0
        for match in TOKEN.finditer(text):
            line, start = line + text.count("\n", start, match.start()), match.start()
            if not match[0].startswith(("//", "/*")):
                self.tokens.append((match[0], line))
        self.tokens.reverse()
        self.line = 1

    def peek(self) -> str:
        return self.tokens[-1][0] if self.tokens else ""

    def next(self) -> str:
        token, self.line = self.tokens.pop()
        return token

    def accept(self, *wanted: str) -> bool:
        found = [token for token, _ in self.tokens[: -len(wanted) - 1 : -1]] == list(wanted)
        for _ in wanted if found else ():
            self.next()
        return found

    def skip_tree(self) -> str:
        """Skips a token, or a bracket with all that it holds. Gives the first token."""
        first = self.next()
        if first in OPENERS:
            while self.peek() not in CLOSERS:
                self.skip_tree()
            self.next()
        return first

    def skip_item(self) -> None:
        while self.peek() not in CLOSERS and self.skip_tree() not in {";", "{"}:
            pass

    def mention(self, module: Module, path: RustPath) -> None:
        module.mentions.setdefault(path, f"{self.file}:{self.line}")

    def body(self, module: Module, folder: Path, *, is_top: bool = True) -> None:
        """Reads up to the bracket that closes this one, or the file's end. `folder` has the children's files."""
        own_file = None
        while self.tokens and self.peek() not in CLOSERS:
            if self.accept("#", "[", "cfg", "(", "test", ")", "]"):
                self.skip_item()
            elif self.accept("#", "[", "path", "="):
                own_file = self.file.parent / self.next().strip('"')
                self.next()
            elif self.accept("macro_rules", "!"):
                module.macros.add(self.next())
            elif self.accept(".") and self.peek().isidentifier():
                self.next()
            elif self.peek() in OPENERS:
                self.next()
                self.body(module, folder, is_top=False)
            elif self.accept("use"):
                self.use(module, ())
            elif is_top and self.accept("mod"):
                self.child(module, folder, own_file)
                own_file = None
            elif is_top and self.peek() in DEFINERS:
                self.next()
                module.defined.add(self.peek())
            elif self.peek() not in CLOSERS:
                self.path(module)
        if self.tokens:
            self.next()

    def child(self, parent: Module, folder: Path, own_file: Path | None) -> None:
        name = self.next()
        module = parent.children.setdefault(name, Module((*parent.path, name), parent))
        if self.accept("{"):
            self.body(module, folder / name)
        elif own_file:
            Reader(own_file).body(module, own_file.parent)
        else:
            file = folder / f"{name}.rs"
            Reader(file if file.exists() else folder / name / "mod.rs").body(module, folder / name)

    def path(self, module: Module) -> None:
        path = [self.next()]
        while path[0].isidentifier() and self.accept("::") and self.peek().isidentifier():
            path.append(self.next())
        is_macro = path[0].isidentifier() and self.accept("!") and self.peek() in OPENERS
        if is_macro and path[-1] in QUOTES:
            self.skip_tree()
        elif path[0].isidentifier():
            self.mention(module, (*path, "!") if is_macro else tuple(path))

    def use(self, module: Module, path: RustPath) -> None:
        self.accept("$")
        while self.peek().isidentifier() and self.peek() != "as":
            path += (self.next(),)
            self.accept("::")
        if self.accept("{"):
            while not self.accept("}"):
                before = len(self.tokens)
                self.use(module, path)
                if not self.accept(",") and len(self.tokens) == before:
                    self.skip_tree()
        elif path:
            path = path[:-1] if path[-1] == "self" and len(path) > 1 else path
            self.mention(module, path)
            if self.accept("*"):
                module.globs.append(path)
            else:
                module.imports[self.next() if self.accept("as") else path[-1]] = path


def read_crate(root_file: Path) -> Module:
    root = Module(("crate",))
    Reader(root_file).body(root, root_file.parent)
    return root
