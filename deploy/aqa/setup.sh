#!/bin/sh
# The set-up of the Grinder target, in a checkout of aqa-tests. After an edit, run embed.sh.
set -euf

refuse() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

matches() {
  [ "$(printf %s "$1" | wc -l)" -eq 0 ] && printf '%s\n' "$1" | LC_ALL=C grep -Eqix -e "$2"
}

# NAME VALUE PATTERN DESCRIPTION
expect() {
  matches "$2" "$3" || refuse "$1: expected $4, got \"$2\""
}

# A JVM flag can name a program or a library, so only known shapes pass.
check_flags() {
  expect "$1" "$2" '[][ a-z0-9_.,:=+*/(){}-]*' "JVM flags without quotes or any of \$;&|<>, which TKG would run"
  for flag in $2; do
    plain='-X[a-z0-9_.,:=+-]+|-D[a-z0-9_.-]+(=[a-z0-9_.,-]*)?|-(ea|da|esa|dsa|server|verbose:[a-z]+|-enable-preview)'
    methods='-X(jit|aot):.*|-XX:Compile(Command|Only)=.*'
    runs_code='-XX:(On[a-z]*Error|Flags|[a-z]*File|[a-z]*Path)=.*|-X(run|options|bootclasspath).*|-Xdump.*(tool|exec).*'
    reaches_out='-D.*(management|loader|library).*|.*(=/|\.\.|[{][^}]*[{,]).*'
    if ! matches "$flag" "$plain|$methods" || matches "$flag" "$runs_code|$reaches_out"; then
      refuse "$1: $flag could run other code or reach other files; give it with --jit, which a trigger token cannot"
    fi
  done
}

check_sources() {
  case " ${TRUSTED_REPOSITORIES-} " in
    *" $ADOPTOPENJDK_REPO "*) ;;
    *) refuse "ADOPTOPENJDK_REPO: $ADOPTOPENJDK_REPO is not among the target's TRUSTED_REPOSITORIES" ;;
  esac
  # GitHub serves anyone's pull request, and any fork's commit, from the trusted repository.
  if ! matches "$ADOPTOPENJDK_BRANCH" '[a-z0-9_./+-]+' || matches "$ADOPTOPENJDK_BRANCH" '.*pull/.*|[0-9a-f]{7,}'; then
    refuse "ADOPTOPENJDK_BRANCH: expected a branch or a tag; give a commit or a pull request with --ref"
  fi
  expect CUSTOMIZED_SDK_URL "${CUSTOMIZED_SDK_URL-}" '[ a-z0-9_.:/?=%+~-]*' "URLs with spaces between"
  for url in ${CUSTOMIZED_SDK_URL-}; do
    trusted=false
    for prefix in ${TRUSTED_SDK_URLS-}; do
      case $url in "$prefix"*) trusted=true ;; esac
    done
    if ! $trusted || matches "$url" '.*(\.\.|%2e|%2f|%5c).*'; then
      refuse "CUSTOMIZED_SDK_URL: $url is not under one of the target's TRUSTED_SDK_URLS"
    fi
  done
}

# make expands the variables of its environment, and TKG pastes them into shell text.
name='[a-z0-9][a-z0-9_.-]*'
path='[a-z0-9][a-z0-9_/#-]*(\.[a-z0-9_#][a-z0-9_/#-]*)*'
expect TARGET "${TARGET-}" "$name|testList TESTLIST=$name(,$name)*" "a TKG target, such as jdk_math"
expect CUSTOM_TARGET "${CUSTOM_TARGET-}" " *($path( +$path)* *)?|-test=$name" "paths of tests with spaces between"
expect BUILD_LIST "$BUILD_LIST" "$path(,$path)*" "directories with commas between"
expect JDK_VERSION "$JDK_VERSION" '[0-9]+|next' "one version, such as 21"
expect JDK_IMPL "$JDK_IMPL" 'hotspot|openj9|ibm' "hotspot, openj9 or ibm"
expect SDK_RESOURCE "$SDK_RESOURCE" 'nightly|releases|customized' "nightly, releases or customized"
[ "$SDK_RESOURCE" != customized ] || [ -n "${CUSTOMIZED_SDK_URL-}" ] || refuse "CUSTOMIZED_SDK_URL: it is missing"
check_flags JVM_OPTIONS "${JVM_OPTIONS-}"
check_flags EXTRA_OPTIONS "${EXTRA_OPTIONS-}"
check_sources

platform=$(printf %s "${PLATFORM-}" | tr '[:upper:]' '[:lower:]')
if ! matches "$platform" '[a-z0-9-]+_[a-z0-9_-]+' || matches "$platform" 'all_.*'; then
  platform=$(uname -m | sed 's/x86_64/x86-64/; s/armv7l/arm/')_linux
fi

# Older links give the whole path of a test, to which today's makefile would add its beginning again.
custom_tests=$(printf ' %s' "${CUSTOM_TARGET-}" |
  sed -E 's, (test/(jdk|hotspot/jtreg|langtools)|(jdk|hotspot|langtools)/test)/, ,g; s/^ +//')
custom_variable=$(printf %s "$TARGET" | grep -Eo '[a-z0-9_]*custom[a-z0-9_]*' | head -n 1 | sed -E 's/_[0-9]+$//' |
  tr '[:lower:]' '[:upper:]')
custom_argument=${custom_variable:+${custom_tests:+${custom_variable}_TARGET=$custom_tests}}

# Jenkins' layout: TKG builds into the directory above the checkout.
mkdir aqa-tests
find . -mindepth 1 -maxdepth 1 ! -name aqa-tests -exec mv {} aqa-tests \;

# For the runs too. What schedules them is not TKG's business, and has not been checked above.
cat > tkg.env <<EOF
unset ITERATIONS PLATFORM LABEL LABEL_ADDITION PARALLEL NUM_MACHINES TIME_LIMIT EXIT_FAILURE EXIT_SUCCESS
unset CASE CASE_SUITE CASE_NAME
export TEST_JDK_HOME="\$PWD/jdkbinary/j2sdk-image"
custom_argument='$custom_argument'
EOF
# shellcheck source=/dev/null
. ./tkg.env

workspace=$PWD
cd aqa-tests
case $BUILD_LIST in *functional*) clone_openj9=true ;; *) clone_openj9=false ;; esac
bash ./get.sh -s "$workspace" -p "$platform" -r "$SDK_RESOURCE" -j "$JDK_VERSION" -i "$JDK_IMPL" \
  ${CUSTOMIZED_SDK_URL:+-c "$CUSTOMIZED_SDK_URL"} --clone_openj9 "$clone_openj9"

# Only the builds' numbers, which one nightly has in common on all platforms.
version=$("$TEST_JDK_HOME/bin/java" -version 2>&1) || refuse "the JDK does not start: $version"
echo "grinder-build: JDK $(printf '%s\n' "$version" | sed -n 's/.*(build \([^,)]*\).*/\1/p' | uniq | paste -s -d ' ' -)"

cd TKG
make compile
