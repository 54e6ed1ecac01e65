use ka::prelude::*;

fn main() {
    let _ = Device::best();
    device_code!(dir = ".", ());
    device_code_lowered!(());
    device_code_typed!(());
    device_code_warntype!(());
    device_code_source!(());
    device_code_llvm!(());
    device_code_native!(());
}
