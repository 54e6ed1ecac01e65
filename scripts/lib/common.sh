# Shared by the scripts. Source it from the repository's root.

# Tools that are installed without the system's package manager go here.
KA_TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/ka/tools

# Where `cargo build` puts what it makes.
KA_BUILT=${CARGO_TARGET_DIR:-target}/debug
[[ $KA_BUILT == /* ]] || KA_BUILT=$PWD/$KA_BUILT

# fail MESSAGE: ends the script.
fail() {
  echo "error: $1" >&2
  exit 1
}

# skip WHAT WHY: says what is left out. With KA_NO_SKIPS=1 it fails instead.
skip() {
  [[ ${KA_NO_SKIPS:-} != 1 ]] || fail "$1 can't be skipped here ($2)"
  echo "skipped: $1 ($2)"
}

# in_turn NAME COMMAND...: runs the command while no other check runs one of that name. It is for Linux.
in_turn() (
  mkdir -p "$KA_TOOLS"
  exec 9>"$KA_TOOLS/$1.lock"
  flock 9 && "${@:2}" 9>&-
)

# apt_install PACKAGE...: installs those that are missing. It fails where there is no apt, or no way to be root.
apt_install() {
  command -v apt-get >/dev/null || return 1
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  # A stale list of packages is no reason to stop before the install has been tried.
  in_turn apt "${as_root[@]}" apt-get update -qq >&2 || true
  in_turn apt "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# conda_env NAME SPEC...: installs packages from conda-forge, once, and prints their prefix. It fails without micromamba.
conda_env() {
  local prefix=$KA_TOOLS/$1
  shift
  if [[ $(cat "$prefix/.specs" 2>/dev/null) != "$*" ]]; then
    command -v micromamba >/dev/null || return 1
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 || return 1
    echo "$*" >"$prefix/.specs"
  fi
  echo "$prefix"
}

# Installs a Rust that has std for macOS and Windows, and prints its prefix.
cross_rust() {
  conda_env cross-rust rust=1.96.0 rust-std-{aarch64-apple-darwin,x86_64-pc-windows-msvc}=1.96.0
}

# lint_python FOLDER [MYPY_OPTION...]: runs ruff and mypy there.
lint_python() (
  tools=$(conda_env python-lints ruff=0.16 mypy=2.3) || { skip "ruff and mypy" "micromamba could not install them" && exit; }
  cd "$1"
  "$tools/bin/ruff" format --check --no-cache
  "$tools/bin/ruff" check --no-cache
  "$tools/bin/mypy" --cache-dir /dev/null "${@:2}" .
)

# random_programs SEEDS PROGRAM BACKEND...: builds and runs `random-rust` or `random-ir`.
random_programs() {
  # The workspace and an example give the features that the tests were built with, so their build is reused.
  KA_FUZZ_SEEDS=$1 cargo build --quiet --workspace --bin "$2" --example squares
  KA_FUZZ_SEEDS=$1 "$KA_BUILT/$2" "${@:3}"
}

# together COMMAND...: runs shell commands at once, and prints each one's output whole. It fails if any does.
# PoCL compiles one kernel at a time in a process, so tests on it leave a core idle.
together() {
  # The commands see these variables in place of the caller's.
  local outputs command index status=0 jobs=()
  outputs=$(mktemp -d)
  for command; do
    (eval "$command") >"$outputs/${#jobs[@]}" 2>&1 &
    jobs+=($!)
  done
  for index in "${!jobs[@]}"; do
    wait "${jobs[index]}" || status=1
    cat "$outputs/$index"
  done
  rm -r "$outputs"
  return $status
}

# test_program CARGO_ARGUMENT...: builds, and prints the path of the one test or benchmark among the targets.
test_program() {
  cargo build --quiet --message-format json-render-diagnostics "$@" |
    sed -n '/"kind":\["\(test\|bench\)"\]/s/.*"executable":"\([^"]*\)".*/\1/p'
}

# run_tests WANTED UNWANTED [WRAPPER...] PROGRAM: runs, one at a time, the tests whose names match the first regular
# expression and not the second. There must be one.
run_tests() {
  local test count=0 options=(--quiet --test-threads 1 --exact)
  for test in $("${!#}" --list | sed -n 's/: test$//p'); do
    if [[ $test =~ $1 && ! $test =~ $2 ]]; then count=$((count + 1)); else options+=(--skip "$test"); fi
  done
  ((count)) || fail "no test of ${!#} matches $1"
  "${@:3}" "${options[@]}"
}
