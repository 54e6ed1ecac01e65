//! Runs the command.

use ka::Device;
use std::process::Command;

const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

fn ka(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ka"));
    command.args(arguments).env_remove("KA_DEVICE");
    command
}

/// Its stdout and stderr. It must exit with `status`.
#[track_caller]
fn run(command: &mut Command, status: i32) -> (String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{stdout}{stderr}");
    (stdout, stderr)
}

#[test]
fn help_and_version() {
    for arguments in [&["--help"][..], &["-h"], &["help"], &["check", "--help"]] {
        assert!(run(&mut ka(arguments), 0).0.contains("ka check [DEVICE]"));
    }
    assert_eq!(run(&mut ka(&["--version"]), 0).0, format!("ka {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_bad_command_line_names_the_mistake() {
    for (arguments, mistake) in [
        (&[][..], "a command is needed"),
        (&["device"], "\"device\" is not a command"),
        (&["devices", "cpu"], "\"cpu\""),
        (&["check", "cpu", "cuda"], "\"cuda\""),
        (&["bench", "--fast"], "--fast"),
    ] {
        let (stdout, stderr) = run(&mut ka(arguments), 2);
        assert!(stdout.is_empty() && stderr.contains(mistake) && stderr.contains("ka --help"), "{stderr}");
    }
}

#[test]
fn an_unknown_device_is_an_error_that_lists_the_known() {
    for (device, known) in [("cdua", "cuda"), ("interpreter:1", "interpreter:0"), ("cpu:first", "cpu:1")] {
        for command in ["check", "bench"] {
            let (_, stderr) = run(&mut ka(&[command, device]), 1);
            assert!(stderr.contains(known) && stderr.contains("ka devices"), "{stderr}");
        }
    }
    assert!(run(ka(&["check"]).env("KA_DEVICE", "cdua"), 1).1.contains("KA_DEVICE"));
}

#[test]
fn each_backend_is_listed_or_missing() {
    let (stdout, _) = run(&mut ka(&["devices"]), 0);
    let (listed, missing) = stdout.split_once("Missing:").unwrap();
    let devices = Device::all();
    assert_eq!(listed.matches("  features").count(), devices.len(), "{stdout}");
    for backend in ["cpu", "cuda", "rocm", "metal", "vulkan", "opencl", "interpreter"] {
        match devices.iter().find(|device| device.backend() == backend) {
            Some(device) => {
                let (_, rows) = listed.split_once(&format!("{backend}: {}\n", device.name())).expect(&stdout);
                let group = rows.lines().find(|row| row.contains("  group size")).unwrap();
                assert!(group.contains(&format!("up to {};", device.info().max_group_size)), "{stdout}");
            }
            None => assert!(missing.contains(&format!("`{backend}`")), "{stdout}"),
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_missing_backend_says_what_to_install() {
    let (stdout, _) = run(ka(&["devices"]).env("OCL_ICD_VENDORS", "/nonexistent"), 0);
    assert!(stdout.contains("apt install pocl-opencl-icd"), "{stdout}");
    assert_eq!(stdout.contains("--features vulkan"), !cfg!(feature = "vulkan"), "{stdout}");
}

#[test]
fn the_interpreter_and_the_best_device_pass() {
    let (stdout, _) = run(ka(&["check"]).env("KA_DEVICE", "interpreter"), 0);
    assert!(stdout.contains("(interpreter)") && stdout.matches(" ok\n").count() == 8, "{stdout}");
    assert!(run(&mut ka(&["check"]), 0).0.ends_with("The device passed.\n"));
}

#[test]
fn bench_gives_each_figure() {
    let (stdout, _) = run(&mut ka(&["bench", "interpreter"]), 0);
    for label in ["device memory", "upload ", "download ", "f32", "f64", "launch, queued", "launch and wait"] {
        let (_, rest) = stdout.split_once(label).expect(&stdout);
        let figure: f64 = rest.split_whitespace().next().unwrap().parse().unwrap();
        assert!(figure > 0.0 && figure.is_finite(), "{stdout}");
    }
}

/// In its quick mode Oclgrind runs only the first and last groups, and so is a device that gives wrong results.
#[test]
fn wrong_results_are_failures() {
    if !std::path::Path::new(OCLGRIND).exists() {
        return eprintln!("skipped: Oclgrind is not installed");
    }
    let broken = [("OCL_ICD_VENDORS", OCLGRIND), ("OCLGRIND_QUICK", "1")];
    let (stdout, stderr) = run(ka(&["check", "opencl"]).envs(broken), 1);
    assert!(stdout.matches(" ok\n").count() == 2 && stderr.contains("6 of 8 checks failed"), "{stdout}{stderr}");
    let (stdout, stderr) = run(ka(&["bench", "opencl"]).envs(broken), 1);
    assert!(!stdout.contains("GB/s") && stderr.contains("gave a wrong result"), "{stdout}{stderr}");
}

#[test]
fn a_closed_pipe_ends_it_quietly_and_is_no_pass() {
    for arguments in [&["--help"][..], &["devices"], &["check", "interpreter"], &["bench", "interpreter"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(run(ka(arguments).stdout(writer), 141).1, "");
    }
}
