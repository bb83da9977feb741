# shellcheck shell=bash
# The Debian 12 packages behind each kind of work, for ./dev.

declare -rA packages=(
    [build]="gcc libc6-dev cmake ninja-build pkgconf protobuf-c-compiler libprotobuf-c-dev
             libzmq3-dev libuv1-dev libsqlite3-dev libjansson-dev libelf-dev libdw-dev
             libsodium-dev libedit-dev libpmix-dev libopen-trace-format2-dev libmicrohttpd-dev node-d3
             zlib1g-dev"
    [debug]="gdb gdbserver"
    [unit]="libcmocka-dev libgearman-dev"
    # What the system tests need that the build looks for, or that may upgrade gcc or libc under it.
    [toolchain]="g++ gfortran valgrind libopenmpi-dev libmpich-dev"
    [system]="bash-completion man-db zsh
              python3-pytest python3-pytest-timeout python3-pytest-xdist python3-zmq
              make dpkg-dev file iproute2 mount nftables procps sqlite3 systemd tmux
              default-jdk-headless python3-debugpy qemu-system-x86 busybox-static
              openmpi-bin mpich python3-mpi4py lammps lammps-examples
              netpipe-openmpi netpipe-mpich2 otf2-tools
              libdb5.3 libhwloc15 libnuma1 libreadline8 libtirpc3 libyaml-0-2 openssh-client
              chromium-headless-shell chromium-driver python3-selenium"
    [package]="bubblewrap busybox-static dpkg-dev file jq patchelf libopenmpi-dev openmpi-bin
               libmpich-dev mpich"
    [format]="clang-format"
    [lint]="clang-format clang-tidy shellcheck python3-flake8 python3-mypy eslint node-js-yaml
            node-typescript"
    [fuzz]="clang libclang-rt-dev llvm"
    [bench]="python3 sqlite3 time valgrind gearman-job-server iproute2 libopenmpi-dev openmpi-bin
             libmpich-dev mpich eztrace lammps lammps-examples chromium-headless-shell chromium-driver
             python3-selenium parallel python3-distributed coop-computing-tools python3-workqueue
             python3-matplotlib"
)

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null |
        grep -x installed >/dev/null
}

# Installs whichever packages of these kinds are missing.
need() {
    local kind package wanted=() missing=() as_root=()
    for kind; do
        for package in ${packages[$kind]}; do
            wanted+=("$package")
        done
    done
    if ! command -v apt-get >/dev/null; then
        echo "Without apt-get, install your system's equivalents of: ${wanted[*]}" >&2
        return
    fi
    for package in "${wanted[@]}"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null ||
            die "there is no sudo here; ask an administrator to install: ${missing[*]}"
        as_root=(sudo)
    fi
    step "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}
