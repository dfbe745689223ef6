# What ./dev needs, and how it gets it. Sourced from the root of the checkout.
# shellcheck shell=bash disable=SC2034

# shellcheck source=scripts/packages.sh
source scripts/packages.sh

# Packages by their names on Debian 12 and 13 and Ubuntu 24.04. Of A|B, the first that the system has is used.
build_packages=(
  g++ cmake ninja-build ccache mold pkg-config git ca-certificates nodejs npm
  'libboost1.81-dev|libboost1.83-dev' 'libboost-url1.81-dev|libboost-url1.83-dev'
  libssl-dev libsqlite3-dev rapidjson-dev libspdlog-dev libcli11-dev
  libtomlplusplus-dev libpugixml-dev libre2-dev libarchive-dev libzstd-dev libcurl4-openssl-dev libmimalloc-dev
  zlib1g-dev
)
check_packages=(libgtest-dev libgmock-dev librapidcheck-dev python3)
test_packages=(
  python3-pytest python3-pytest-xdist python3-jsonschema python3-websockets 'chromium|chromium-browser'
  'chromium-headless-shell|chromium-browser'
  make gdb elfutils valgrind strace procps default-jdk-headless jtreg7 golang-go cmark-gfm xz-utils
  cargo maven libsurefire-java junit4
  python3-jenkins prometheus nginx-light iproute2 faketime curl jq openssl libnss3-tools git-lfs tinyproxy-bin
)
bench_packages=(python3 golang-golang-x-tools parallel)
# Versions disagree, so each tool has one. clang-tidy 22 is twice as quick as 16, since it skips the system's headers.
lint_packages=(clang-format-19 clang-tidy-22 shellcheck)

# Outside the checkout, so that a fresh clone finds it.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/grinder
ruff_version=0.16.9
ruff=$cache/ruff-$ruff_version/bin/ruff

# npm's own check is no use here: it would also refuse Debian's npm, over a tool that works with it.
check_node() {
  local version
  version=$(node --version)
  printf '%s\n' v18.18 "$version" | sort --check=quiet --version-sort ||
    stop_for_lack_of "This system has Node.js $version, which is too old." "Node.js 18.18 or later"
}

install_npm_packages() {
  local folder=$1 what=$2
  cmp -s "$folder/package-lock.json" "$folder/node_modules/.installed-lock" && return
  echo "Installing $what into $folder/node_modules" >&2
  npm ci --prefix "$folder" --prefer-offline --no-audit --no-fund --loglevel=error >&2
  cp "$folder/package-lock.json" "$folder/node_modules/.installed-lock"
}

install_web_tools() {
  install_npm_packages web "the dashboard's tools"
}

install_test_runners() {
  install_npm_packages tests/system/javascript "jest, vitest and mocha"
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
