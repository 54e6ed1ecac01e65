# Source it after common.sh.

HOW_TO_GET_POCL="Install the package pocl (Fedora, Arch, Homebrew, conda-forge) or pocl-opencl-icd (Debian, Ubuntu)."

# Installs PoCL unless the OpenCL loader knows of it already. Rust and PoCL both need a linker.
ensure_pocl() {
  command -v cc >/dev/null || apt_install build-essential || true
  grep -qsi pocl "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd || apt_install pocl-opencl-icd ocl-icd-libopencl1
}
