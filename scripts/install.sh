# What ./dev needs, and how it gets it. Sourced from the root of the checkout.
# shellcheck shell=bash disable=SC2034

build_packages=(
  g++ cmake ninja-build ccache mold pkg-config git ca-certificates nodejs npm
  libboost1.81-dev libboost-url1.81-dev libssl-dev libsqlite3-dev rapidjson-dev libspdlog-dev libcli11-dev
  libtomlplusplus-dev libpugixml-dev libre2-dev libarchive-dev libzstd-dev libcurl4-openssl-dev libmimalloc-dev
)
check_packages=(libgtest-dev libgmock-dev librapidcheck-dev python3)
test_packages=(
  python3-pytest python3-pytest-xdist python3-jsonschema python3-websockets chromium
  make gdb elfutils valgrind strace procps default-jdk-headless jtreg7 cmark-gfm
  python3-jenkins prometheus nginx-light iproute2 faketime curl jq openssl libnss3-tools
)
bench_packages=(python3 golang-golang-x-tools parallel)
lint_packages=(clang-format-16 clang-tidy-16 shellcheck)

# Outside the checkout, so that a fresh clone finds it.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/grinder
ruff_version=0.16.9
ruff=$cache/ruff-$ruff_version/bin/ruff

is_installed() {
  # These often come from elsewhere than Debian, in builds that conflict with Debian's.
  case $1 in
    nodejs) command -v node >/dev/null && return ;;
    npm) command -v npm >/dev/null && return ;;
    default-jdk-headless) command -v javac >/dev/null && return ;;
  esac
  [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. Its packages would be: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_web_tools() {
  cmp -s web/package-lock.json web/node_modules/.installed-lock && return
  echo "Installing the dashboard's tools into web/node_modules" >&2
  npm ci --prefix web --prefer-offline --no-audit --no-fund --loglevel=error >&2
  cp web/package-lock.json web/node_modules/.installed-lock
}

# Debian 12 has no ruff.
install_ruff() {
  [ -x "$ruff" ] && return
  local prefix=${ruff%/bin/ruff}
  echo "Installing ruff $ruff_version into $prefix" >&2
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "ruff=$ruff_version" >&2
  else
    install_packages python3-venv
    /usr/bin/python3 -m venv "$prefix"
    "$prefix/bin/pip" install --quiet "ruff==$ruff_version"
  fi
}
