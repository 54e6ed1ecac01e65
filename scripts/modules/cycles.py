"""Fails if sibling modules depend on each other, directly or through other siblings.

The arguments name packages. With none, it checks each package that is published.

A module depends on whatever it names: in a `use`, in a path or by calling a macro. A name leads to the module that
defines it, and to each that re-exports it on the way. Siblings are compared at every level of the tree, each taken
together with all the modules inside it.

A parent and its children are one unit, and may use each other: a child may use a type of `mod.rs`, which calls the
child. But what a child gets from a sibling by way of the parent counts.

It reads names, not types, so a call of a method is no dependency by itself. `#[cfg(test)]` items are left out.
"""

import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from source import Module, RustPath, read_crate

# The imports and globs that are being followed, since they may lead back to themselves.
Seen = frozenset[tuple[Module, RustPath]]


def resolve(module: Module, path: RustPath, seen: Seen = frozenset()) -> list[Module]:
    """The modules that a path leads through, of which the last defines it. There are none if it is another crate's."""
    first, rest = path[0], path[1:]
    if (module, path) in seen:
        return []
    seen |= {(module, path)}

    def inside(found: Module) -> list[Module]:
        return [found, *resolve(found, rest, seen)] if rest else [found]

    if first == "crate":
        return resolve(module.parent, path, seen) if module.parent else inside(module)
    if first == "super":
        return inside(module.parent) if module.parent else []
    if first == "self":
        return inside(module)
    # A function may have the name of a module, and only a module has more path after it.
    if first in module.children and (rest or first not in module.imports):
        return inside(module.children[first])
    if (import_key := (module, ("use", first))) not in seen and first in module.imports:
        return resolve(module, module.imports[first] + rest, (seen - {(module, path)}) | {import_key})
    if first in module.defined | module.macros:
        return [module]
    for glob in module.globs:
        if (module, ("*", *glob)) not in seen:
            seen |= {(module, ("*", *glob))}
            through = resolve(module, glob, seen - {(module, path)})
            if through and (found := resolve(through[-1], path, seen)):
                return through + found
    return []


def dependencies(root: Module) -> Iterator[tuple[Module, Module, str]]:
    """Each module, one that it depends on, and why."""
    homes = defaultdict(list)
    for module in root.tree():
        for macro in module.macros:
            homes[macro].append(module)
    for module in root.tree():
        for mention, place in module.mentions.items():
            is_macro = mention[-1] == "!"
            path = mention[:-1] if is_macro else mention
            found = resolve(module, path)
            # A macro may be in scope with no `use`, or exported from the root.
            if is_macro and len(homes[path[-1]]) == 1 and (found or len(path) == 1):
                found += homes[path[-1]]
            yield from ((module, other, f"{place}: {'::'.join(path)}") for other in found)


def cycles(root: Module) -> list[str]:
    """A line for each dependency between siblings that is a part of a cycle."""
    edges: dict[RustPath, dict[RustPath, str]] = defaultdict(dict)
    for user, used, why in dependencies(root):
        parting = (depth for depth, (a, b) in enumerate(zip(user.path, used.path, strict=False), 1) if a != b)
        if depth := next(parting, None):
            edges[user.path[:depth]].setdefault(used.path[:depth], why)

    def reaches(start: RustPath, goal: RustPath) -> bool:
        reached, pending = {start}, [start]
        while pending:
            new = edges.get(pending.pop(), {}).keys() - reached
            reached |= new
            pending += new
        return goal in reached

    return sorted(
        f"{'::'.join(user[1:])} -> {used[-1]} ({why})"
        for user, needs in edges.items()
        for used, why in needs.items()
        if reaches(used, user)
    )


def main(names: list[str]) -> int:
    metadata = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version", "1"])
    packages = {package["name"]: package for package in json.loads(metadata)["packages"]}
    if unknown := set(names) - packages.keys():
        sys.exit(f"error: there is no package {min(unknown)}")
    status = 0
    for name in names or [name for name, package in packages.items() if package["publish"] != []]:
        for target in packages[name]["targets"]:
            if {"lib", "bin", "proc-macro"} & set(target["kind"]):
                lines = cycles(read_crate(Path(target["src_path"]).relative_to(Path.cwd())))
                if lines:
                    print(f"error: modules of {name} depend on each other", *lines, sep="\n  ", file=sys.stderr)
                    status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
