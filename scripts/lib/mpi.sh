# Source it after common.sh.

HOW_TO_GET_MPI="Install Open MPI and libclang: on Debian or Ubuntu, libopenmpi-dev, openmpi-bin and libclang-dev."

ensure_mpi() {
  apt_install libopenmpi-dev openmpi-bin libclang-dev || ompi_info --version >/dev/null 2>&1
}

# on_ranks COUNT [OPTION...] PROGRAM [ARGUMENT...]: Open MPI's mpirun, on this machine's shared memory and loopback
# alone, however few its cores are.
on_ranks() {
  local loopback=lo
  [[ $(uname) != Darwin ]] || loopback=lo0
  timeout --kill-after=10 300 mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader \
    --mca oob_tcp_if_include $loopback --mca btl_vader_single_copy_mechanism none -n "$@" </dev/null
}
