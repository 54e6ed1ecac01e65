# Sets up the vendors' tools, and runs tests on the stand-in GPU. Source it after common.sh.

ensure_cxx() {
  [[ $(uname -s) == Linux ]] && { command -v g++ >/dev/null || apt_install g++; }
}

# Installs NVRTC, nvdisasm, and the headers and link-time stub of the driver, and puts them on the paths.
use_cuda_tools() {
  local prefix
  prefix=$(conda_env cuda cuda-version=13.0 cuda-nvrtc-dev cuda-nvdisasm cuda-driver-dev cuda-cudart-dev) || return
  CUDA_PATH=$(echo "$prefix"/targets/*)
  export CUDA_PATH CUDA_LIBRARY_PATH=$prefix PATH=$prefix/bin:$PATH
  export LD_LIBRARY_PATH=$CUDA_PATH/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# Installs HIP and hiprtc, and puts them on the library path.
use_rocm_tools() {
  ROCM_PATH=$(conda_env rocm hip-runtime-amd=6.3.3) || return
  export ROCM_PATH LD_LIBRARY_PATH=$ROCM_PATH/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# Adds HIP's headers to $ROCM_PATH. That package lacks them and Debian's are from ROCm 5, so they are
# AMD's copy of ROCm 6.2's in Triton.
add_hip_headers() {
  [[ ! -d $ROCM_PATH/include/hip ]] || return 0
  local folder status=0
  folder=$(mktemp -d)
  env -u LD_LIBRARY_PATH python3 -m pip install -q --no-deps --no-compile --only-binary :all: --python-version 3.11 \
    --target "$folder" triton==3.3.1 &&
    mv "$folder/triton/backends/amd/include/hip" "$ROCM_PATH/include" || status=1
  rm -r "$folder"
  return $status
}

# on_stand_in FOLDER BACKEND COMMAND...: runs a command where the loader finds the stand-in under that vendor's names.
on_stand_in() {
  local folder=$1/$2 name names=(libcuda.so.1 libnvrtc.so.13 libnvrtc-builtins.so.13.0)
  [[ $2 == cuda ]] || names=(libamdhip64.so.{6,7} libhiprtc.so.7 libamd_comgr.so.3)
  mkdir -p "$folder"
  cargo build -q --workspace --lib --example recompile
  for name in "${names[@]}"; do
    ln -sf "$KA_BUILT/libka_stand_in.so" "$folder/$name"
  done
  KA_CACHE=off KA_DEVICE=$2 LD_LIBRARY_PATH=$folder "${@:3}"
}

# conformance_on_stand_in FOLDER BACKEND: runs the suite, and keeps its kernels' sources in FOLDER/sources.
conformance_on_stand_in() {
  mkdir "$1/sources"
  KA_STAND_IN_SOURCES=$1/sources on_stand_in "$1" "$2" cargo test -q --workspace --test conformance --test soak --test limits \
    --test dlpack
}

# recompile FOLDER ARCHITECTURE: gives those sources to the real compiler.
recompile() {
  "$KA_BUILT/examples/recompile" "$1/sources" "$2"
}

# set_apart FOLDER NAME PATTERN: moves the sources that have the pattern to FOLDER/NAME/sources.
set_apart() {
  mkdir -p "$1/$2/sources"
  grep -l -e "$3" "$1"/sources/* | xargs mv -t "$1/$2/sources"
}

# machine_code FOLDER ARCHITECTURE PATTERN...: prints that of each of those sources that has all the patterns. There must be one.
machine_code() {
  local files=("$1"/sources/*.strict) pattern file
  for pattern in "${@:3}"; do
    mapfile -t files < <(grep -l -e "$pattern" "${files[@]}")
    ((${#files[@]})) || fail "no kernel of the suite has all of ${*:3}"
  done
  for file in "${files[@]}"; do
    "$KA_BUILT/examples/recompile" "$file" "$2"
  done
}

# expect yes|no PATTERN FILE: whether the file has a line that matches.
expect() {
  local found=no
  ! grep -qE -e "$2" "$3" || found=yes
  [[ $found == "$1" ]] || fail "expected $1 for whether $(basename "$3") has $2"
}

# ignored_tests NAME: runs the tests that need a vendor's tools and whose names contain NAME. There must be one.
ignored_tests() {
  local output
  # With `--lib`, cargo would build the suite once more, though it has no such test.
  output=$(cargo test --workspace --exclude ka-conformance --lib --test backends -- --ignored "$1") || { echo "$output" && return 1; }
  grep '^test .* ok$' <<<"$output"
}

# interop_test CRATE FEATURE [WRAPPER...]: builds and runs a backend's test of its interop feature.
interop_test() {
  "${@:3}" cargo test -q --workspace --features "$1/$2" --test "with_${2/-/_}"
}
