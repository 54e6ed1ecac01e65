//! Puts the lines of a user's source into LLVM IR and assembly, by way of the debug information for their C.

use std::collections::HashMap;
use std::io::Write;
use std::process::{Command, Stdio};

/// For each line of C from 0, the `file:line` of the latest comment of that form in its function.
pub struct Lines<'a>(Vec<Option<&'a str>>);

impl<'a> Lines<'a> {
    pub fn of(source: &'a str) -> Self {
        let is_place = |text: &&str| text.rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok());
        let places = source.lines().scan(None, |latest, line| {
            let place = line.trim_start().strip_prefix("// ").filter(is_place);
            *latest = place.or(latest.filter(|_| line != "}"));
            Some(*latest)
        });
        Self(std::iter::once(None).chain(places).collect())
    }

    /// `code`, a part of `module`, with comments in place of its debug information.
    pub fn in_llvm(&self, module: &str, code: &str) -> String {
        let field = |node: &str, name: &str| node.split_once(name)?.1.split([',', ')']).next()?.parse::<usize>().ok();
        let nodes = module.lines().filter_map(|line| line.strip_prefix('!')?.split_once(" = "));
        let nodes: HashMap<usize, _> = nodes.filter_map(|(number, node)| Some((number.parse().ok()?, node))).collect();
        let outermost = |number| {
            let callers = std::iter::successors(nodes.get(&number), |node| nodes.get(&field(node, "inlinedAt: !")?));
            field(callers.last()?, "line: ")
        };
        let is_code = |line: &&str| !line.contains("@llvm.dbg.") && !line.trim_start().starts_with("#dbg_");
        let instructions = code.lines().filter(is_code).map(|line| match line.split_once(" !dbg !") {
            Some((before, after)) => {
                let (number, after) = after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len()));
                ([before.trim_end_matches(','), after].concat(), number.parse().ok().and_then(outermost))
            }
            None => (line.into(), None),
        });
        self.interleave("  ;", instructions)
    }

    /// `code` is the assembly of the shared library at `path`. With no `addr2line` from binutils it gets no lines.
    pub fn in_assembly(&self, path: &std::path::Path, code: &str) -> String {
        fn address(line: &str) -> Option<u64> {
            u64::from_str_radix(line.split_once(":  ")?.0.trim(), 16).ok()
        }
        let addresses = String::from_iter(code.lines().filter_map(address).map(|it| format!("{it:#x}\n")));
        let answer = addr2line(path, addresses).unwrap_or_default();
        // Each address is followed by its places, from the innermost call to the outermost.
        let (mut calls, mut latest) = (HashMap::<_, Vec<_>>::new(), 0);
        for line in answer.lines() {
            match line.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
                Some(address) => latest = address,
                None => calls.entry(latest).or_default().extend(file_and_line(line)),
            }
        }
        let line_of = |instruction| self.outermost_known(calls.get(&address(instruction)?)?);
        self.interleave("#", code.lines().map(|instruction| (instruction.into(), line_of(instruction))))
    }

    /// PoCL 7 calls a kernel from wrappers, which are at the line that declares it. Other files are PoCL's headers.
    fn outermost_known(&self, calls: &[(&str, usize)]) -> Option<usize> {
        let (source, _) = calls.last()?;
        let mut lines = calls.iter().rev().filter(|(file, _)| file == source).map(|&(_, line)| line);
        lines.find(|&line| self.0.get(line).is_some_and(Option::is_some))
    }

    fn interleave(&self, comment: &str, instructions: impl Iterator<Item = (String, Option<usize>)>) -> String {
        let (mut text, mut latest) = (String::new(), None);
        for (instruction, line) in instructions {
            if let Some(place) = line.and_then(|line| *self.0.get(line)?).filter(|&it| latest != Some(it)) {
                text += &format!("{comment} {place}\n");
                latest = Some(place);
            }
            text.extend([&instruction, "\n"]);
        }
        text
    }
}

fn file_and_line(place: &str) -> Option<(&str, usize)> {
    let (file, line) = place.split(" (discriminator").next()?.rsplit_once(':')?;
    Some((file, line.parse().ok()?))
}

fn addr2line(library: &std::path::Path, addresses: String) -> Option<String> {
    let mut command = Command::new("addr2line");
    command.args(["--addresses", "--inlines", "--exe"]).arg(library);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut input = child.stdin.take()?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(addresses.as_bytes()));
        child.wait_with_output()
    });
    String::from_utf8(output.ok()?.stdout).ok()
}
