# What the archives, the static agents, the packages and their tests need. Sourced after scripts/install.sh.
# shellcheck shell=bash disable=SC2034,SC2154

dist_architectures=(x86_64 s390x ppc64le aarch64)
# These get an archive with both programs.
archive_architectures=(x86_64 aarch64)
declare -A debian_architecture=([x86_64]=amd64 [s390x]=s390x [ppc64le]=ppc64el [aarch64]=arm64)
declare -A gnu_triplet=(
  [x86_64]=x86_64-linux-gnu [s390x]=s390x-linux-gnu [ppc64le]=powerpc64le-linux-gnu [aarch64]=aarch64-linux-gnu
)

# Fetched for each architecture, and unpacked rather than installed. cmake/dist.cmake links them.
static_libraries=(
  libssl-dev libboost-url1.81-dev libpugixml-dev libre2-dev libzstd-dev
  libarchive-dev libacl1-dev libbz2-dev liblz4-dev liblzma-dev nettle-dev zlib1g-dev libsqlite3-dev
)

packaging_packages=(dpkg-dev file)
dist_test_packages=(qemu-user-static busybox-static binutils openssl curl systemd man-db bash-completion adduser iproute2 debootstrap)

# tests/system/static_programs.py names this directory too.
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

# Unpacks Debian's patched sources of these packages in the current directory.
fetch_debian_sources() {
  mkdir -p parts
  sed -n 's/^deb /deb-src /p' /etc/apt/sources.list /etc/apt/sources.list.d/*.list >parts/all.list 2>/dev/null || true
  for file in /etc/apt/sources.list.d/*.sources; do
    [ ! -f "$file" ] || sed 's/^Types:.*/Types: deb-src/' "$file" >"parts/${file##*/}"
  done
  local only_sources=(-o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/parts")
  private_apt "$PWD/apt" "${only_sources[@]}" update
  private_apt "$PWD/apt" "${only_sources[@]}" source "$@" >&2
}

# Debian has no static mimalloc, and its static libcurl needs Kerberos, which is only a shared library.
install_coordinator_libraries() (
  root=$(static_libraries_of "$1")/usr triplet=${gnu_triplet[$1]} toolchain=$PWD/cmake/cross.cmake
  libraries=$root/lib/$triplet
  [ ! -f "$libraries/libcurl.a" ] || return 0
  echo "Building curl and mimalloc for $1 from Debian's sources" >&2
  install_packages dpkg-dev
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work" || exit
  fetch_debian_sources curl mimalloc
  for name in curl mimalloc; do install -D -m 644 "$name"-*/debian/copyright "$root/share/doc/$name/copyright"; done
  "$triplet-gcc" -O2 -DNDEBUG -DMI_MALLOC_OVERRIDE -fno-builtin-malloc -ftls-model=initial-exec \
    -I mimalloc-*/include -c mimalloc-*/src/static.c -o "$libraries/mimalloc.o"
  unwanted=(DICT FTP GOPHER IMAP LDAP LDAPS MQTT POP3 RTSP SMB SMTP TELNET TFTP)
  unwanted=("${unwanted[@]/#/-DCURL_DISABLE_}")
  # It trusts the authorities that OpenSSL finds on the machine where it runs, not those of this one.
  cmake -S curl-*/ -B build -G Ninja --log-level=ERROR -Wno-dev --toolchain "$toolchain" -DGRINDER_TRIPLET="$triplet" \
    -DCMAKE_BUILD_TYPE=MinSizeRel -DCMAKE_C_FLAGS="-w -I$root/include/$triplet" -DBUILD_SHARED_LIBS=OFF \
    -DBUILD_CURL_EXE=OFF -DBUILD_TESTING=OFF "${unwanted[@]/%/=ON}" \
    -DCURL_USE_LIBSSH2=OFF -DCURL_USE_LIBPSL=OFF -DUSE_LIBIDN2=OFF \
    -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none -DCURL_CA_FALLBACK=ON \
    -DOPENSSL_INCLUDE_DIR="$root/include" -DOPENSSL_SSL_LIBRARY="$libraries/libssl.a" \
    -DOPENSSL_CRYPTO_LIBRARY="$libraries/libcrypto.a" -DZLIB_INCLUDE_DIR="$root/include" \
    -DZLIB_LIBRARY="$libraries/libz.a" >&2
  cmake --build build --parallel "$(nproc)" >&2
  cp -r curl-*/include/curl "$root/include"
  cp build/lib/libcurl.a "$libraries"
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

# A Debian with only its essential packages. tests/system/test_archive.py names this directory too.
install_empty_root() {
  local root=$cache/debian-$1 as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  [ ! -f "$root/complete" ] || return 0
  echo "Installing an empty Debian $1 into $root" >&2
  "${as_root[@]}" debootstrap --variant=minbase "$2" "$root" >/dev/null
  "${as_root[@]}" touch "$root/complete"
}

install_dist_tests() {
  install_packages "${dist_test_packages[@]}"
  install_cross_compiler s390x
  install_empty_root 12 bookworm
  install_empty_root 13 trixie
  install_old_glibc
}
