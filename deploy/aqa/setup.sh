#!/bin/sh
# The set-up of the Grinder target, in a checkout of aqa-tests. After an edit, run embed.sh.
# The coordinator has checked every parameter, and has put where each source stands in a variable PINNED_NAME.
set -euf

refuse() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# DIRECTORY 'URL COMMIT' [EARLIER_COMMIT]
check_out() {
  git init -q "$1"
  (
    cd "$1"
    git remote add origin "${2% *}"
    if [ -z "${3-}" ]; then
      git fetch -q --depth 1 origin "${2#* }"
    else
      git fetch -q origin "${2#* }"
      # GitHub would serve any fork's commit.
      git merge-base --is-ancestor "$3" "${2#* }" || refuse "the commit $3 is not on that branch of ${2% *}"
    fi
    git checkout -q -b pinned "${3:-${2#* }}"
  )
}

[ -n "${PINNED_TKG-}" ] || refuse "nothing is pinned; the target's spec needs \"harness\": \"aqavit\""

platform=$(printf %s "${PLATFORM-}" | tr -d ' ' | tr '[:upper:]' '[:lower:]')
case $platform in
  *,* | all | all_* | '')
    [ -e /etc/alpine-release ] && system=alpine-linux || system=linux
    platform=$(uname -m | sed 's/x86_64/x86-64/; s/armv7l/arm/')_$system
    ;;
esac
sdk=${PINNED_SDK:-$(printenv "PINNED_SDK_$(printf %s "$platform" | tr - _)" || true)}
[ -n "$sdk${CUSTOMIZED_SDK_URL-}" ] ||
  refuse "no JDK was pinned for $platform: there is no such build, or no agent needed it when the grind began"
[ -z "$sdk" ] || SDK_RESOURCE=customized

# Jenkins' layout: TKG builds into the directory above the checkout.
mkdir aqa-tests
find . -mindepth 1 -maxdepth 1 ! -name aqa-tests -exec mv {} aqa-tests \;
workspace=$PWD

# As JenkinsfileBase sets them, for the runs too.
cat > tkg.env <<'EOF'
unset ITERATIONS TKG_ITERATIONS PLATFORM LABEL LABEL_ADDITION PARALLEL NUM_MACHINES TIME_LIMIT EXIT_FAILURE EXIT_SUCCESS
unset ACTIVE_NODE_TIMEOUT DOCKER_REQUIRED CASE CASE_SUITE CASE_NAME
export USE_TESTENV_PROPERTIES=false ORIGIN_JDK_VERSION="$JDK_VERSION" TEST_JDK_HOME="$PWD/jdkbinary/j2sdk-image"
case $JDK_VERSION in [Nn]*) export ORIGIN_JDK_VERSION=next && unset JDK_VERSION ;; esac
case ${USE_JRE-} in [Tt]*) export USE_JRE=1 ;; *) unset USE_JRE ;; esac
[ ! -f aqa-tests/job.properties ] || . aqa-tests/job.properties
[ ! -d jdkbinary/openjdk-test-image ] || export TESTIMAGE_PATH="$PWD/jdkbinary/openjdk-test-image"
[ ! -d jdkbinary/openjdk-test-image/openj9 ] || export NATIVE_TEST_LIBS="$TESTIMAGE_PATH/openj9"
EOF

# Neither get.sh nor the build clones what is there already.
check_out aqa-tests/TKG "$PINNED_TKG"
[ -z "${PINNED_JDK_TESTS-}" ] || check_out aqa-tests/openjdk/openjdk-jdk "$PINNED_JDK_TESTS" "${OPENJDK_SHA-}"
[ -z "${PINNED_OPENJ9-}" ] || check_out openj9 "$PINNED_OPENJ9" "${OPENJ9_SHA-}"
if [ -n "${PINNED_STF-}" ]; then
  export STF_REPO="${PINNED_STF% *}" STF_BRANCH="${PINNED_STF#* }"
  export ADOPTOPENJDK_SYSTEMTEST_REPO="${PINNED_SYSTEMTEST% *}" ADOPTOPENJDK_SYSTEMTEST_BRANCH="${PINNED_SYSTEMTEST#* }"
  export OPENJ9_SYSTEMTEST_REPO="${PINNED_OPENJ9_SYSTEMTEST% *}" OPENJ9_SYSTEMTEST_BRANCH="${PINNED_OPENJ9_SYSTEMTEST#* }"
fi

[ -z "${PINNED_OPENJ9-}" ] && clone_openj9=false || clone_openj9=true
(
  # shellcheck source=/dev/null
  . ./tkg.env
  cd aqa-tests
  bash ./get.sh -s "$workspace" -p "$platform" -r "$SDK_RESOURCE" -c "${sdk:-$CUSTOMIZED_SDK_URL}" \
    ${JDK_VERSION:+-j "$JDK_VERSION"} -i "$JDK_IMPL" --clone_openj9 "$clone_openj9" --openj9_repo "$workspace/openj9"
)
# They are unpacked, and each byte here is kept twice.
find jdkbinary -maxdepth 1 -type f -exec rm {} +
rm -rf openj9

# shellcheck source=/dev/null
. ./tkg.env
# Only the builds' numbers, which one nightly has in common on all platforms.
version=$("$TEST_JDK_HOME/bin/java" -version 2>&1) || refuse "the JDK does not start: $version"
echo "grinder-build: JDK $(printf '%s\n' "$version" | sed -n 's/.*(build \([^,)]*\).*/\1/p' | uniq | paste -s -d ' ' -)"

cd aqa-tests/TKG
make compile
