# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. All of it writes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/build-venv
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
  [[ -n ${BLAU_APT_IS_UPDATED:-} ]] || apt_get update || true
  export BLAU_APT_IS_UPDATED=true
  apt_get install "${missing[@]}" || say "These could not be installed, so going on without: ${missing[*]}"
}

install_build_packages() {
  install_packages g++ cmake ninja-build ccache libfmt-dev nlohmann-json3-dev libboost-program-options-dev \
    libeigen3-dev zlib1g-dev libzstd-dev liblz4-dev liblzma-dev libhepmc3-dev libgtest-dev libgmock-dev \
    cppzmq-dev prometheus-cpp-dev libcivetweb-dev libopenmpi-dev openmpi-bin
  install_packages clang-22 libclang-rt-22-dev
}

# For the node's tests. It is only unpacked, since to install it would start a service that listens to the network.
unpack_prometheus() {
  local folder=$root/build-prometheus
  PATH=$PATH:$folder/usr/bin
  command -v prometheus >/dev/null && return
  say "Unpacking Prometheus in ${folder#"$root"/}/"
  mkdir -p "$folder"
  [[ -n ${BLAU_APT_IS_UPDATED:-} ]] || apt_get update || true
  (cd "$folder" && apt-get -q download prometheus >&2 && dpkg-deb --extract prometheus_*.deb . && rm ./*.deb) ||
    say "That failed, so going on without it"
}

install_python() { install_packages python3-venv python3-dev; }

# The package's dependencies, and the tools that build, test and lint it, as pyproject.toml lists them.
make_python_environment() {
  cmp -s "$root/pyproject.toml" "$venv/installed.toml" && return
  say "Installing Python packages in ${venv#"$root"/}/"
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet tomli >&2
  "$venv/bin/python" - "$root/pyproject.toml" >"$venv/requirements.txt" <<'END'
import pathlib, sys, tomli
file = tomli.loads(pathlib.Path(sys.argv[1]).read_text())
groups = [*file["project"]["optional-dependencies"].values(), *file["dependency-groups"].values()]
print(*file["build-system"]["requires"], *file["project"]["dependencies"], *sum(groups, []), sep="\n")
END
  "$venv/bin/pip" install --quiet --no-compile --requirement "$venv/requirements.txt" >&2
  cp "$root/pyproject.toml" "$venv/installed.toml"
}

folder_of() { if [[ $1 == default ]]; then echo "$root/build"; else echo "$root/build-$1"; fi; }

# configure PRESET [CMAKE OPTION...]
configure() {
  say "Configuring $(basename "$(folder_of "$1")")/"
  cmake -S "$root" --preset "$1" --log-level=WARNING "${@:2}" >&2
}

# build PRESET [TARGET [NINJA OPTION...]]
build() {
  local folder target=${2:-all}
  folder=$(folder_of "$1")
  [[ -f $folder/build.ninja ]] || configure "$1"
  say "Building '$target' in ${folder#"$root"/}/"
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$target" -- "${@:3}" >&2
}

# The same, where the module is for the Python of make_python_environment, whichever the folder was configured with.
build_with_python() {
  grep -sqxF "Python_EXECUTABLE:FILEPATH=$venv/bin/python" "$(folder_of "$1")/CMakeCache.txt" ||
    configure "$1" -U '*Python_*' -U 'PYTHON_*' -U '*pybind11_*' -U '*PYBIND11_*' -D BLAU_PYTHON=ON \
      -D "Python_EXECUTABLE:FILEPATH=$venv/bin/python"
  build "$@"
}

use_built_package() { export PATH=$venv/bin:$PATH PYTHONPATH=$root/build/python${PYTHONPATH:+:$PYTHONPATH}; }

# in_background COMMAND...: for work that would leave cores idle. `finish` waits for it, shows its output, and has its
# status. There is one at a time.
in_background() {
  background_output=$(mktemp)
  # A process group of its own can be stopped as a whole, and does not have Ctrl-C ignored, which tests send.
  set -m
  "$@" </dev/null &>"$background_output" &
  set +m
  background_job=$!
  trap 'kill -- "-$background_job" 2>/dev/null || true; rm "$background_output"' EXIT
}

finish() {
  local status=0
  wait "$background_job" || status=$?
  trap - EXIT
  cat "$background_output" >&2
  rm "$background_output"
  return $status
}
