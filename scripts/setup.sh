# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. All of it writes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PATH=$PATH:/usr/local/cuda/bin

say() { printf '==> %s\n' "$*" >&2; }

has_gpu() { nvidia-smi -L &>/dev/null; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -y --no-install-recommends "$@" >&2
}

# Takes the names of Debian packages. If they cannot be installed the caller goes on, since they may be optional or
# have been installed in another way; whatever needs them then says so.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian or Ubuntu. Install your system's equivalents of: $*"
    return
  fi
  local package missing=()
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  say "Installing ${missing[*]}"
  apt_get update || true
  apt_get install "${missing[@]}" || say "These could not be installed, so going on without: ${missing[*]}"
}

install_build_packages() {
  install_packages g++ cmake ninja-build ccache libfmt-dev nlohmann-json3-dev libboost-program-options-dev \
    libeigen3-dev zlib1g-dev libzstd-dev liblz4-dev liblzma-dev libhepmc3-dev libgtest-dev libgmock-dev
  install_packages clang-22 libclang-rt-22-dev
}

# install_python_packages FOLDER REQUIREMENT...: keeps them in a virtual environment there.
install_python_packages() {
  local folder=$1
  shift
  [[ $(cat "$folder/installed" 2>/dev/null) != "$*" ]] || return 0
  install_packages python3-venv
  say "Installing $* in $folder/"
  python3 -m venv "$folder" && "$folder/bin/pip" install --quiet "$@" >&2 && echo "$*" >"$folder/installed"
}

# The defaults suit an H100 and a CPU with AVX2.
options_for_this_machine() {
  grep -qw avx2 /proc/cpuinfo 2>/dev/null || echo -DBLAU_CPU_ARCHITECTURE=native
  has_gpu || return 0
  command -v nvcc >/dev/null || say "There is a GPU but no nvcc. Install the CUDA toolkit and delete build/ to use it."
  echo "-DCMAKE_CUDA_ARCHITECTURES=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | tr -d . | sort -u |
    paste -sd ';')"
}

# build PRESET [TARGET [NINJA OPTION...]]
build() {
  local preset=$1 target=${2:-all} folder=$root/build-$1 options
  [[ $preset != default ]] || folder=$root/build
  if [[ ! -f $folder/build.ninja ]]; then
    say "Configuring ${folder#"$root"/}/"
    mapfile -t options < <(options_for_this_machine)
    cmake -S "$root" --preset "$preset" --log-level=WARNING "${options[@]}" >&2
  fi
  say "Building '$target' in ${folder#"$root"/}/"
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$target" -- "${@:3}" >&2
}
