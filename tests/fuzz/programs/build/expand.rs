//! Expands the templates of the [`grammar`](crate::grammar), and keeps to what the borrow checker allows.

use crate::grammar::{self, Sort};
use fastrand::Rng;

const INTEGERS: [&str; 12] = ["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];
const FLOATS: [&str; 2] = ["f32", "f64"];
const STATEMENTS: usize = 6;
/// The templates, other than leaves, that one statement at the top may use.
const FUEL: u32 = 14;

/// One program in this many may call what a kernel must refuse.
const HIDER_PERIOD: u64 = 8;

/// The body of a function of `input` and `data`.
pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (integer, float) = (INTEGERS[rng.usize(..INTEGERS.len())], FLOATS[rng.usize(..FLOATS.len())]);
    let types = ["u32", integer, if rng.bool() { float } else { INTEGERS[rng.usize(..INTEGERS.len())] }];
    let mut writer = Writer { rng, types, scope: Scope::default(), names: 0, fuel: 0 };
    let (mut start, mut end) = ("let mut hash = 0u64;\n".to_owned(), String::new());
    for (n, ty) in types.into_iter().enumerate() {
        let cast = |word: usize| format!("input[{}] as {ty}", word % 4);
        start += &format!("let (mut a{n}, mut b{n}) = ({}, {});\n", cast(n), cast(n + 1));
        start += &format!("let mut row{n} = [b{n}, {}, a{n}, {}];\n", cast(n + 2), writer.literal(ty));
        end += &format!("hash = mix(hash, (a{n}, (b{n}, row{n})));\n");
        for (name, sort) in [("a", "num"), ("b", "num"), ("row", "array")] {
            writer.scope.variables.push(Variable { place: format!("{name}{n}"), sort, ty, is_mutable: true });
        }
    }
    for _ in 0..STATEMENTS {
        writer.fuel = FUEL;
        start += &writer.statement();
    }
    if seed.is_multiple_of(HIDER_PERIOD) {
        let ty = writer.any_type();
        end += &format!("hash = mix(hash, {});\n", writer.expand(&crate::shadowing::HIDDEN, ty));
    }
    start + &end + "hash"
}

type Type = &'static str;

#[derive(Clone)]
struct Variable {
    place: String,
    sort: &'static str,
    ty: Type,
    is_mutable: bool,
}

#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    /// Places that are borrowed, and whether mutably.
    loans: Vec<(String, bool)>,
    jumps: Vec<String>,
    is_read_only: bool,
    /// Whether the value being written holds on to all that it reads.
    is_borrowing: bool,
    is_in_closure: bool,
    /// Whether std leaves it open how often this runs, so that it must not panic.
    is_lazy: bool,
}

/// What the holes of one use of a template share.
struct Instance {
    t: Type,
    u: Type,
    id: u32,
    saved: Vec<Scope>,
}

struct Writer {
    rng: Rng,
    types: [Type; 3],
    scope: Scope,
    names: u32,
    fuel: u32,
}

impl Writer {
    fn any_type(&mut self) -> Type {
        self.types[self.rng.usize(..self.types.len())]
    }

    fn statement(&mut self) -> String {
        let ty = self.any_type();
        self.expand(&grammar::STATEMENT, ty) + "\n"
    }

    fn literal(&mut self, ty: Type) -> String {
        let choices: &[&str] = match &ty[..1] {
            "f" => &["0.0#", "(-0.0#)", "1.0#", "0.1#", "(-2.5#)", "3e9#", "1e-40#", "#::MAX", "#::NAN", "#::INFINITY"],
            "i" => &["0#", "1#", "2#", "7#", "100#", "(-1#)", "(-8#)", "#::MIN", "#::MAX"],
            _ => &["0#", "1#", "2#", "3#", "8#", "37#", "255#", "#::MAX"],
        };
        choices[self.rng.usize(..choices.len())].replace('#', ty)
    }

    /// Tries templates until one applies. Each sort has a leaf that always does.
    fn expand(&mut self, sort: &Sort, t: Type) -> String {
        loop {
            let is_leaf = self.fuel == 0 || (sort.name != "stmt" && self.rng.u8(..5) < 2);
            let templates = if is_leaf { sort.leaves } else { sort.branches };
            let (outer, fuel) = (self.scope.clone(), self.fuel);
            self.fuel -= u32::from(!is_leaf);
            self.scope.is_borrowing |= sort.borrows;
            self.scope.is_read_only |= sort.borrows;
            let template = templates[self.rng.usize(..templates.len())];
            let Some(text) = self.fill(template, t) else {
                (self.scope, self.fuel) = (outer, fuel);
                continue;
            };
            self.leave(outer);
            return text;
        }
    }

    /// Goes back to an outer scope. The loans of a value that borrows last as long as that value.
    fn leave(&mut self, outer: Scope) {
        let inner = std::mem::replace(&mut self.scope, outer);
        if inner.is_borrowing {
            self.scope.loans = inner.loans;
        }
    }

    fn fill(&mut self, template: &'static str, t: Type) -> Option<String> {
        self.names += 1;
        let mut instance = Instance { t, u: self.any_type(), id: self.names, saved: Vec::new() };
        let mut pieces = template.split('$');
        let mut text = pieces.next()?.to_owned();
        for piece in pieces {
            let (hole, rest) = match piece.strip_prefix('[') {
                Some(piece) => piece.split_once(']').expect("a hole is closed"),
                None => piece.split_at(piece.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(piece.len())),
            };
            text += &self.hole(&Vec::from_iter(hole.split(' ')), &mut instance)?;
            text += rest;
        }
        Some(text)
    }

    /// The text for a hole, or `None` if its template does not apply here.
    fn hole(&mut self, words: &[&'static str], instance: &mut Instance) -> Option<String> {
        let Instance { t, u, id, .. } = *instance;
        let (ty, words) = if let [words @ .., "u"] = words
            && !words.is_empty()
        {
            (u, words)
        } else {
            (t, words)
        };
        let require = |holds: bool| holds.then(String::new);
        match *words {
            ["t"] => return Some(t.into()),
            ["u"] => return Some(u.into()),
            [name @ ("x" | "y" | "z")] => return Some(format!("{name}{id}")),
            ["any", ref choices @ ..] => return Some(choices[self.rng.usize(..choices.len())].into()),
            ["literal"] => return Some(self.literal(ty)),
            ["stmts"] => return Some((0..self.rng.usize(1..4)).fold("\n".into(), |text, _| text + &self.statement())),
            ["jump"] => return self.rng.choice(&self.scope.jumps).cloned(),
            [access @ ("get" | "set" | "lend" | "borrow"), sort] => return self.variable(access, sort, ty),
            ["again", sort] => return self.variable("get", sort, ty).filter(|place| !place.starts_with('(')),
            ["dollar"] => return Some("$".into()),
            ["is", wanted] => return require(ty == wanted),
            ["int"] => return require(!ty.starts_with('f')),
            ["float"] => return require(ty.starts_with('f')),
            ["signed"] => return require(ty.starts_with('i')),
            ["unsigned"] => return require(ty.starts_with('u')),
            ["risky"] => return require(!self.scope.is_lazy),
            ["writes"] => return require(!self.scope.is_read_only),
            ["returns"] => return require(!self.scope.is_in_closure),
            [kind @ ("let" | "mut"), name, sort] => {
                let place = if name.starts_with('*') { format!("({name}{id})") } else { format!("{name}{id}") };
                self.scope.variables.push(Variable { place, sort, ty, is_mutable: kind == "mut" });
            }
            ["loop"] => self.scope.jumps.extend(["break", "continue"].map(|jump| format!("{jump} 'x{id}"))),
            ["block"] => self.scope.jumps.push(format!("break 'x{id}")),
            ["pure"] => self.scope.is_read_only = true,
            [kind @ ("closure" | "lazy")] => {
                self.scope.jumps.clear();
                self.scope.is_in_closure = true;
                self.scope.is_lazy |= kind == "lazy";
            }
            ["in"] => instance.saved.push(self.scope.clone()),
            ["out"] => self.leave(instance.saved.pop().expect("`$in` comes first")),
            [name] => {
                let sort = grammar::SORTS.iter().find(|sort| sort.name == name);
                return Some(self.expand(sort.unwrap_or_else(|| panic!("there is no hole `{name}`")), ty));
            }
            _ => panic!("there is no hole {words:?}"),
        }
        Some(String::new())
    }

    fn variable(&mut self, access: &str, sort: &str, ty: Type) -> Option<String> {
        let (scope, writes) = (&mut self.scope, matches!(access, "set" | "borrow"));
        let is_usable = |variable: &&Variable| {
            let is_lent = scope.loans.iter().any(|(place, mutably)| *place == variable.place && (writes || *mutably));
            let is_writable = variable.is_mutable && !scope.is_read_only;
            variable.sort == sort && variable.ty == ty && !is_lent && (is_writable || !writes)
        };
        // Newer variables are the more interesting ones.
        let usable = Vec::from_iter(scope.variables.iter().filter(is_usable));
        let last = usable.len().checked_sub(1)?;
        let place = usable[self.rng.usize(..=last).max(self.rng.usize(..=last))].place.clone();
        if matches!(access, "lend" | "borrow") || scope.is_borrowing {
            scope.loans.push((place.clone(), writes));
        }
        Some(place)
    }
}
