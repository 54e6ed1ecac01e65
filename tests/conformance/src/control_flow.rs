//! Patterns, enums, jumps and closures.
#![allow(clippy::all)]

#[ka::device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
enum Level {
    Low = -3,
    #[default]
    Middle = 40,
    High = 7,
    X,
}

#[ka::device]
fn levels(x: u32) -> [i32; 5] {
    const ALL: [Level; 4] = [Level::Low, Level::Middle, Level::High, Level::X];
    let (a, b) = (ALL[x as usize % 4], ALL[x as usize / 4]);
    let named = match a {
        Level::X => 1,
        Level::Low | Level::High => 2,
        _ => 3,
    };
    [a as i32, (a == b) as i32 + 2 * (a < b) as i32, a.max(b) as i32, named, Level::default() as i32]
}
same_as_host!(enums_have_their_discriminants_and_derives: levels(u32) -> [i32; 5], 0..16);

#[ka::device]
fn patterns(x: i32) -> [i32; 7] {
    const LIMIT: i32 = 9;
    const ORIGIN: (i32, Option<i32>) = (0, Some(0));
    let row = [x, x % 3, x % 5, 4];
    // The guard is tried for each alternative in turn.
    let backtracked = match (x % 4, x % 3) {
        (a, _) | (_, a) if a == 2 => a + 10,
        _ => 0,
    };
    let sliced = match &row[(x as usize) % 5..] {
        [] => -1,
        [only] => *only,
        [0, .., last] => 100 + last,
        [first, middle @ .., _] => first + middle.iter().sum::<i32>(),
    };
    let ranged = match x {
        i32::MIN..0 => 0,
        small @ (0 | 2 | 4..=6) => small,
        LIMIT => 99,
        LIMIT.. if x % 2 == 0 => 7,
        _ => 8,
    };
    let mut pair = (x, Some(x % 2));
    if let (ref mut first, Some(1)) = pair {
        *first *= 2;
    }
    let [head @ .., _] = row;
    let chained = if let Some(n) = x.checked_rem(x % 4)
        && n > 0
        && let [_, k, ..] = head
    {
        n + k
    } else {
        -5
    };
    [
        backtracked,
        sliced,
        ranged,
        pair.0,
        matches!(pair, ORIGIN) as i32,
        chained,
        matches!(x as u8 as char, 'a'..='f' | '\n') as i32,
    ]
}
same_as_host!(every_kind_of_pattern: patterns(i32) -> [i32; 7], -4..110);

#[ka::device]
#[derive(Clone, Copy)]
enum Trouble {
    TooBig(u32),
    Odd,
}

#[ka::device]
impl From<u8> for Trouble {
    fn from(code: u8) -> Self {
        Self::TooBig(code.into())
    }
}

#[ka::device]
fn halved(x: u32) -> Result<u32, Trouble> {
    let small = |x: u32| if x > 20 { Err(x as u8) } else { Ok(x) };
    let half = (small(x)? % 2 == 0).then(|| x / 2).ok_or(Trouble::Odd)?;
    Ok(half + 1)
}

#[ka::device]
fn results(x: u32) -> [u32; 3] {
    let code = match halved(x).and_then(halved) {
        Ok(n) => n,
        Err(Trouble::TooBig(n)) => 1000 + n,
        Err(Trouble::Odd) => 2000,
    };
    let mut slot = None;
    *slot.get_or_insert(x) += 1;
    let taken = slot.take().zip(halved(x).ok()).map(|(a, b)| a * b);
    [code, taken.or(slot).unwrap_or_default(), Some(x).filter(|x| x % 3 == 0).xor(taken).map_or(5, |n| n + 1)]
}
same_as_host!(options_results_and_the_question_mark: results(u32) -> [u32; 3], 0..30);

/// A loop reads variants that only its later statements store.
#[ka::device]
fn late_variants(x: u32) -> u32 {
    enum State {
        Start,
        Counting(u32),
        Done { total: u32, extra: Option<[u32; 2]> },
    }
    let mut state = State::Start;
    let mut best: Option<(u32, u32)> = None;
    for round in 0..x {
        for k in 0..3 {
            if best.is_none_or(|(score, _)| (round * 7 + k) % 11 > score) {
                best = Some(((round * 7 + k) % 11, round));
            }
        }
        state = match state {
            State::Done { total, extra: Some([a, b]) } => State::Counting(total + a * b),
            State::Done { total, .. } => State::Done { total, extra: Some([round, 2]) },
            State::Counting(n) if n % 3 == 2 => State::Done { total: n, extra: None },
            State::Counting(n) => State::Counting(n + 1),
            State::Start => State::Counting(0),
        };
    }
    let (State::Counting(n) | State::Done { total: n, .. }) = state else { return 777 };
    n * 100 + best.map_or(0, |(_, round)| round)
}
same_as_host!(a_loop_carries_variants_that_it_makes_later: late_variants(u32) -> u32, 0..20);

#[ka::device]
fn order_of_evaluation(x: u32) -> [u32; 6] {
    let mut n = x;
    let mut next = || {
        n += 1;
        n
    };
    let mut row = [0; 8];
    row[next() as usize % 8] = next();
    row[next() as usize % 8] += next();
    let mut m = x;
    let same = m == {
        m += 1;
        m
    };
    m += {
        m *= 2;
        1
    };
    let labelled = 'found: {
        if x % 2 == 0 {
            break 'found 5;
        }
        6
    };
    let late;
    if x > 3 {
        late = 1
    } else {
        late = 2
    }
    let (a, b);
    [a, _, b] = [m, 0, late];
    [row.iter().fold(0, |hash, item| hash * 3 + item), same as u32, a, b, labelled, n]
}
same_as_host!(side_effects_come_in_rusts_order: order_of_evaluation(u32) -> [u32; 6], 0..9);

#[ka::device]
fn counter(mut count: u32) -> impl FnMut() -> u32 {
    move || {
        count += 2;
        count
    }
}

#[ka::device]
fn compose<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C {
    move |x| g(f(x))
}

#[ka::device]
fn triple(x: u32) -> u32 {
    x * 3
}

#[ka::device]
fn closures(x: u32) -> [u32; 5] {
    let (mut first, mut second) = (counter(x), counter(100));
    let counted = first() + first() * second();
    let mut seen = x;
    let copied = move || seen + 1;
    seen += 50;
    let once = move || {
        seen *= 2;
        seen
    };
    let call = |f: &steps::Step| f.apply(x);
    [
        counted,
        copied(),
        Some(()).map(|()| 1).unwrap_or_else(once) + None.unwrap_or_else(once) + seen,
        compose(triple, u32::count_ones)(x),
        call(&steps::Step(4)),
    ]
}

#[ka::device]
mod steps {
    pub struct Step(pub u32);

    impl Step {
        pub fn apply(&self, x: u32) -> u32 {
            helper(x) + self.0
        }
    }

    fn helper(x: u32) -> u32 {
        x ^ 1
    }
}
same_as_host!(closures_capture_as_in_rust: closures(u32) -> [u32; 5], 0..9);
