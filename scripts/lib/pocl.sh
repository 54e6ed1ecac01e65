# Source it after common.sh.

HOW_TO_GET_POCL="Install the package pocl (Fedora, Arch, Homebrew, conda-forge) or pocl-opencl-icd (Debian, Ubuntu)."

# A package that was removed leaves its .icd file behind, so this looks for the library that the file names.
has_pocl() {
  local library known
  library=$(grep -hsi pocl "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd | head -1) || return 1
  known=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null) || true
  [[ -n $library && (-e $library || $known == *"${library%%.so*}.so"*) && $known == *libOpenCL.so* ]]
}

# Installs PoCL and the OpenCL loader unless they are there. Rust and PoCL both need a linker.
ensure_pocl() {
  command -v cc >/dev/null || apt_install build-essential || true
  has_pocl || apt_install pocl-opencl-icd ocl-icd-libopencl1
}

# use_pocl VERSION: installs that PoCL from conda-forge, and makes it the only platform that the OpenCL loader finds.
use_pocl() {
  local prefix
  prefix=$(conda_env "pocl-${1%%.*}" "pocl-cpu=$1" ocl-icd) || return
  export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors
}
