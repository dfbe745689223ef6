# Installs packages with apt. Where that cannot be done, it says which are missing and stops.
# shellcheck shell=bash

# How to tell that a package is there without dpkg: by a header, a Python module or a program. One that is not listed
# has a program of its own name.
declare -A package_provides=(
  [ninja-build]=ninja [nodejs]=node [ca-certificates]=openssl [default-jdk-headless]=javac [jtreg7]=jtreg
  [elfutils]=eu-stack [procps]=ps [prometheus]=promtool [nginx-light]=nginx [iproute2]=ip [libnss3-tools]=certutil
  [tinyproxy-bin]=tinyproxy [golang-go]=go [slurm-client]=sbatch [golang-golang-x-tools]=stress [dpkg-dev]=dpkg-shlibdeps
  [libboost1.81-dev]=header:boost/beast.hpp [libboost-url1.81-dev]=header:boost/url.hpp
  [libssl-dev]=header:openssl/ssl.h [libsqlite3-dev]=header:sqlite3.h [rapidjson-dev]=header:rapidjson/reader.h
  [libspdlog-dev]=header:spdlog/spdlog.h [libcli11-dev]=header:CLI/CLI.hpp [libtomlplusplus-dev]=header:toml++/toml.h
  [libpugixml-dev]=header:pugixml.hpp [libre2-dev]=header:re2/re2.h [libarchive-dev]=header:archive.h
  [libzstd-dev]=header:zstd.h [libcurl4-openssl-dev]=header:curl/curl.h [libmimalloc-dev]=header:mimalloc.h
  [libgtest-dev]=header:gtest/gtest.h [libgmock-dev]=header:gmock/gmock.h [librapidcheck-dev]=header:rapidcheck.h
  [python3-pytest]=python:pytest [python3-pytest-xdist]=python:xdist [python3-jsonschema]=python:jsonschema
  [zlib1g-dev]=header:zlib.h [python3-websockets]=python:websockets [python3-jenkins]=python:jenkins
)

# Whether what the package provides is there, however it was installed.
is_provided() {
  local thing=${package_provides[$1]:-$1} directory
  case $thing in
    header:*)
      for directory in /usr/include /usr/local/include /usr/include/*/; do
        [ ! -e "$directory/${thing#*:}" ] || return 0
      done
      return 1
      ;;
    python:*) /usr/bin/python3 -c "import ${thing#*:}" 2>/dev/null ;;
    *) PATH=$PATH:/usr/sbin command -v "$thing" >/dev/null ;;
  esac
}

has_apt() {
  command -v apt-get >/dev/null
}

is_installed() {
  local name
  for name in ${1//|/ }; do
    # These three often come from elsewhere than Debian, in builds that conflict with Debian's.
    if ! has_apt || [[ $name =~ ^(nodejs|npm|default-jdk-headless)$ ]]; then
      is_provided "$name" && return
    fi
    [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$name" 2>/dev/null)" != installed ] || return 0
  done
  return 1
}

# Prints the first of the names in A|B that apt can install.
available_name() {
  local name
  for name in ${1//|/ }; do
    if [[ $(LC_ALL=C apt-cache policy "$name") =~ Candidate:\ [0-9] ]]; then
      echo "$name"
      return
    fi
  done
  return 1
}

stop_for_lack_of() {
  local reason=$1 package
  shift
  {
    echo "$reason Install these, or what this system calls them, and try again:"
    for package in "$@"; do echo "  ${package//|/ or }"; done
    echo "./dev installs what it needs on Debian 12 and 13."
  } >&2
  exit 1
}

install_packages() {
  local package name missing=() names=() unavailable=() as_root=()
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  [ ${#missing[@]} -gt 0 ] || return 0
  has_apt || stop_for_lack_of "Some packages are missing, and this system has no apt-get." "${missing[@]}"
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || stop_for_lack_of "Some packages are missing, and there is no sudo." "${missing[@]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  for package in "${missing[@]}"; do
    if name=$(available_name "$package"); then names+=("$name"); else unavailable+=("$package"); fi
  done
  [ ${#unavailable[@]} = 0 ] || stop_for_lack_of "This system's apt does not offer some packages." "${unavailable[@]}"
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${names[*]}" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${names[@]}" >/dev/null
}
