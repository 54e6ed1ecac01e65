//! Random programs, against the interpreter.

use ka_fuzz::Options;

#[test]
fn random_programs_agree_with_the_interpreter() -> ka::Result<()> {
    let driver = ka_metal::BACKEND.open(0)?;
    ka_fuzz::seeds(40).try_for_each(|seed| ka_fuzz::compare(&*driver, seed, Options::for_device(driver.info())))
}
