//! What a kernel can't do is refused at the user's own code: by rustc if it can be, and else at the launch.
use ka::ErrorKind;
use ka::prelude::*;

/// After a change of wording, `TRYBUILD=overwrite` writes the snapshots again.
#[rustversion::attr(not(stable(1.95)), ignore = "the snapshots have the wording of Rust 1.95")]
#[test]
fn compile_errors() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/front_end/refused/*.rs");
    if cfg!(all(feature = "glam", feature = "num-complex")) {
        cases.compile_fail("tests/front_end/refused/crates/*.rs");
    }
}

/// rustc names the method that it looked for at the definition of a type of the user's crate, whatever we do.
const UNAVOIDABLE: &str = "_marked_ka_device` not found for this struct";

#[test]
fn no_error_shows_a_generated_name() -> std::io::Result<()> {
    const GENERATED: [&str; 6] = ["__ka", "__Ka", "__KA", "_marked_ka_device", "ka_inherent", "Arguments::"];
    let mut snapshots = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/front_end/refused"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "stderr") {
            let text = std::fs::read_to_string(&path)?.replace(UNAVOIDABLE, "");
            let shown = text.lines().find(|line| GENERATED.iter().any(|name| line.contains(name)));
            assert_eq!(shown, None, "in {}", path.display());
            snapshots += 1;
        }
    }
    assert!(snapshots > 10, "the snapshots have moved");
    Ok(())
}

/// Only the first line is ours here: rustc's advice names the twin that another crate's trait has.
#[test]
fn a_method_that_is_named_like_another_crates_is_refused_in_our_words() {
    let errors =
        include_str!("refused/crates/extension_methods.stderr").lines().filter(|line| line.starts_with("error"));
    let names = Vec::from_iter(errors.map(|line| line.trim_start_matches("error[E0599]: a kernel can't call ")));
    assert_eq!(names, ["`xz`", "`with_xz`", "`xy`", "`lerp`", "`is_zero`", "`one`"]);
}

/// Launches a kernel with this body, which must be refused in these words, with a line of this file.
macro_rules! refused {
    ($test:ident, $words:literal, $value:expr) => {
        #[test]
        fn $test() -> ka::Result<()> {
            #[ka::kernel]
            fn run(out: &mut [u32]) {
                out[0] = $value(out[0]);
            }
            let device = Device::open("interpreter")?;
            let error = device.launch(1, run(&mut device.zeros(1)?)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
            assert!(error.to_string().contains($words) && error.to_string().contains(file!()), "{error}");
            Ok(())
        }
    };
}

#[ka::device]
fn even(n: u32) -> u32 {
    if n == 0 { 1 } else { odd(n - 1) }
}

#[ka::device]
fn odd(n: u32) -> u32 {
    if n == 0 { 0 } else { even(n - 1) }
}
refused!(recursion_names_its_cycle, "even -> odd -> even", even);

#[ka::device]
fn print_halves(n: u32) -> u32 {
    println!("{:?}", [1, 2, 3].split_at(n as usize));
    n
}
refused!(a_slice_is_printed_only_by_itself, "a slice inside another value", print_halves);

#[ka::device]
trait Weigh {
    fn weight(&self) -> u32 {
        1
    }
}

impl Weigh for u32 {
    fn weight(&self) -> u32 {
        2
    }
}
refused!(an_unmarked_impl_of_a_marked_trait, "`u32` implements `Weigh` for the host alone", |x: u32| x.weight());

fn max(a: u32, b: u32) -> u32 {
    a + b
}
refused!(an_unmarked_function_that_is_named_like_stds, "max` is not a device function", |x| max(x, 1));

#[derive(ka::Value)]
struct Wrapper([u32; 2]);

impl std::ops::Deref for Wrapper {
    type Target = [u32; 2];
    fn deref(&self) -> &[u32; 2] {
        &self.0
    }
}
refused!(a_method_through_deref, "`impl Deref` that has `#[ka::device]`", |x| Wrapper([x, 1]).len() as u32);

#[ka::device]
struct Outer(Wrapper);

#[ka::device]
impl std::ops::Deref for Outer {
    type Target = Wrapper;
    fn deref(&self) -> &Wrapper {
        &self.0
    }
}
refused!(a_field_that_the_target_has_too, "have a field `0`", |x| Outer(Wrapper([x, 1])).0.0[0]);

#[ka::device]
struct Counted(u32);

#[ka::device]
impl Clone for Counted {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}
refused!(a_clone_by_hand_inside_another_type, "hand-written `Clone`", |x| Some(Counted(x)).clone().map_or(0, |c| c.0));

refused!(the_bytes_of_a_chosen_text, "can't read a `str`", |x: u32| (if x > 0 { "a" } else { "bc" }).len() as u32);

#[derive(ka::Value)]
struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {}
}
refused!(a_type_with_drop, "never runs `Drop`", |x| Guard(x).0);

refused!(a_function_chosen_at_run_time, "can't choose among functions", |x: u32| {
    let chosen: fn(u32) -> u32 = if x > 0 { u32::count_ones } else { u32::leading_zeros };
    chosen(x)
});

#[derive(ka::Value)]
struct Doubling(u32);

impl Clone for Doubling {
    fn clone(&self) -> Self {
        Self(self.0 * 2)
    }
}
refused!(an_unmarked_clone, "can't tell how `front_end::refusals::Doubling` is cloned", |x| Doubling(x).clone().0);
refused!(an_unmarked_clone_in_an_array, "can't tell how", |x| [Doubling(x), Doubling(1)].clone()[0].0);

refused!(a_reference_replaced_behind_a_closure, "`state` is assigned while a closure", |x: u32| {
    let mut state = (0, &x);
    let mut add = || state.0 += *state.1;
    state.1 = &7;
    add();
    state.0
});

refused!(a_reference_replaced_for_the_next_trip, "`state` is assigned while a closure", |x: u32| {
    let mut state = (0, &x);
    let mut add = || state.0 += *state.1;
    for _ in 0..2 {
        add();
        state.1 = &7;
    }
    state.0
});

refused!(a_reference_replaced_in_the_other_branch_of_a_loop, "`state` is assigned while a closure", |x: u32| {
    let mut state = (0, &x);
    let mut add = || state.0 += *state.1;
    for trip in 0..x {
        if trip % 2 == 0 {
            state.1 = &7;
            continue;
        }
        add();
    }
    state.0
});

refused!(a_reference_replaced_on_the_way_out_of_a_loop, "`state` is assigned while a closure", |x: u32| {
    let mut state = (0, &x);
    let mut add = || state.0 += *state.1;
    for trip in 0..x {
        if trip == 3 {
            state.1 = &7;
            break;
        }
    }
    add();
    state.0
});

refused!(a_variable_assigned_after_a_closure_took_it, "`own` is assigned while a closure", |x: u32| {
    let mut own = Counted(x);
    let finish = || {
        own.0 += 1;
        own
    };
    own = Counted(7);
    finish().0 + own.0
});

#[derive(PartialEq, ka::Value)]
struct Flags(u32);

#[allow(non_upper_case_globals)]
impl Flags {
    const Empty: Self = Self(0);
}
refused!(a_constant_that_is_spelled_as_a_variant, "`Empty` is taken for a variant", |x| {
    matches!(Flags(x), Flags::Empty) as u32
});
