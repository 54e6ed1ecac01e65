//! What a `Suite` reports. Each test starts this program again, as a backend's own test.

use ka::backend::{Allocation, Backend, CompileJob, Driver, Listing, Program, Queue};
use ka::{DeviceInfo, Error, ErrorKind, Result};
use ka_conformance::Suite;
use ka_interpreter::Interpreter;
use libtest_mimic::{Arguments, Trial};
use std::env;
use std::process::{Command, ExitCode};

ka::backend::register!(Faulty);

/// A backend with no features, which compiles nothing.
struct Faulty;

struct Open(Box<dyn Driver>, DeviceInfo);

fn info() -> DeviceInfo {
    DeviceInfo::new("a faulty device", ka::DeviceKind::Simulator)
}

impl Backend for Faulty {
    fn name(&self) -> &'static str {
        "faulty"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(vec![info()])
    }

    fn open(&self, index: usize) -> Result<Box<dyn Driver>> {
        Ok(Box::new(Open(Interpreter.open(index)?, info())))
    }
}

impl Driver for Open {
    fn info(&self) -> &DeviceInfo {
        &self.1
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        self.0.allocate(bytes)
    }

    fn compile(&self, job: &CompileJob<'_>, _: &mut Listing) -> Result<Box<dyn Program>> {
        assert_ne!(job.name(), "run", "the compiler crashed");
        Err(Error::new(ErrorKind::Driver, "the compiler refused"))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        self.0.queue()
    }
}

/// The name, the suite's device and skip, its arguments, whether it passes, and part of its output.
const CASES: [(&str, [&str; 2], &str, bool, &str); 9] = [
    ("a_filter_selects", ["interpreter", "tour"], "atomics::numbers_of_32", true, "1 passed; 0 failed; 0 ignored"),
    ("an_error_fails", ["faulty", "tour"], "atomics::numbers_of_32", false, "the compiler refused"),
    ("a_panic_fails_with_its_line", ["faulty", "tour"], "faults::a_fault_has", false, "tests/harness.rs:"),
    ("a_missing_feature_skips", ["faulty", "tour"], "atomics::numbers_of_64", true, "lacks the feature Atomics64"),
    ("a_named_skip_has_its_reason", ["faulty", "atomics"], "atomics::numbers", true, "ignored (it is hard)"),
    ("so_it_has_when_quiet", ["faulty", "atomics"], "atomics::numbers --quiet", true, "_bits (it is hard)"),
    ("a_skip_of_nothing_fails", ["interpreter", "atomic"], "--list", false, "no test or module `atomic`"),
    ("a_missing_device_fails", ["faulty:1", "tour"], "tour::", false, "there is no device `faulty:1`"),
    ("a_list_needs_no_device", ["faulty:1", "tour"], "--list", true, "atomics::numbers_of_32_bits: test"),
];

fn main() -> ExitCode {
    if let (Ok(device), Ok(skip)) = (env::var("KA_TEST_DEVICE"), env::var("KA_TEST_SKIP")) {
        return Suite::on(device).skip(skip, "it is hard").run();
    }
    let trials = CASES.map(|(name, [device, skip], arguments, passes, part)| {
        Trial::test(name, move || {
            let variables = [("KA_DEVICE", "interpreter"), ("KA_TEST_DEVICE", device), ("KA_TEST_SKIP", skip)];
            let output = Command::new(env::current_exe()?).args(arguments.split(' ')).envs(variables).output()?;
            let text = String::from_utf8([output.stdout, output.stderr].concat())?;
            assert!(output.status.success() == passes && text.contains(part), "{text}");
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit_code()
}
