//! The whole conformance suite, on this backend.

use ka_sample_backend as _;

fn main() -> std::process::ExitCode {
    ka_conformance::Suite::on("cc").run()
}
