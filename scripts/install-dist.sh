# What the static agents, the packages and their tests need. Sourced after scripts/install.sh.
# shellcheck shell=bash disable=SC2034,SC2154

dist_architectures=(x86_64 s390x ppc64le aarch64)
declare -A debian_architecture=([x86_64]=amd64 [s390x]=s390x [ppc64le]=ppc64el [aarch64]=arm64)
declare -A gnu_triplet=(
  [x86_64]=x86_64-linux-gnu [s390x]=s390x-linux-gnu [ppc64le]=powerpc64le-linux-gnu [aarch64]=aarch64-linux-gnu
)

# Fetched for each architecture, and unpacked rather than installed. cmake/dist.cmake links them.
static_libraries=(
  libssl-dev libboost-url1.81-dev libpugixml-dev libre2-dev libzstd-dev
  libarchive-dev libacl1-dev libbz2-dev liblz4-dev liblzma-dev nettle-dev zlib1g-dev
)

packaging_packages=(dpkg-dev file)
dist_test_packages=(qemu-user-static busybox-static binutils openssl curl systemd man-db bash-completion adduser iproute2)

# tests/system/test_dist.py names this directory too.
old_glibc_prefix=$cache/glibc-2.17

install_cross_compiler() {
  local triplet=${gnu_triplet[$1]}
  command -v "$triplet-g++" >/dev/null || install_packages "g++-${triplet//_/-}"
}

# apt with the machine's sources and a state of its own, so that it needs no root and dpkg gains no architecture.
private_apt() {
  local state=$1
  shift
  mkdir -p "$state/lists/partial"
  touch "$state/status"
  cat >"$state/apt.conf" <<TEXT
#clear APT::Architectures;
#clear APT::Update;
APT::Architectures { $(printf '"%s"; ' "${debian_architecture[@]}") };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Dir::Cache "$state";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::State::Lists "$state/lists";
Dir::State::status "$state/status";
TEXT
  apt-get --config-file "$state/apt.conf" -qq "$@"
}

static_libraries_of() {
  echo "$cache/static-libraries/$1"
}

install_static_libraries() (
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  for architecture in "$@"; do
    root=$(static_libraries_of "$architecture")
    [ "$(cat "$root/packages" 2>/dev/null)" != "${static_libraries[*]}" ] || continue
    echo "Fetching Debian's static libraries for $architecture into $root" >&2
    [ -d "$work/apt" ] || private_apt "$work/apt" update
    rm -rf "$root"
    mkdir -p "$root" "$work/$architecture"
    cd "$work/$architecture" || exit
    private_apt "$work/apt" download "${static_libraries[@]/%/:${debian_architecture[$architecture]}}"
    for package in *.deb; do dpkg-deb --extract "$package" "$root"; done
    echo "${static_libraries[*]}" >"$root/packages"
  done
)

# Debian has no glibc that old.
install_old_glibc() {
  [ -d "$old_glibc_prefix/x86_64-conda-linux-gnu/sysroot/lib64" ] && return
  if ! command -v micromamba >/dev/null; then
    echo "The test of old systems needs micromamba, to install glibc 2.17 from conda-forge." >&2
    return 1
  fi
  echo "Installing glibc 2.17 into $old_glibc_prefix" >&2
  micromamba create --yes --quiet --prefix "$old_glibc_prefix" --channel conda-forge sysroot_linux-64=2.17 >&2
}

install_dist_tests() {
  install_packages "${dist_test_packages[@]}"
  install_cross_compiler s390x
  install_old_glibc
}
