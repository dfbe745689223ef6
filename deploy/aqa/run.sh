#!/bin/sh
# One run of the Grinder target. The set-up has checked every parameter. After an edit, run embed.sh.
# shellcheck source=/dev/null
. ./tkg.env
cd aqa-tests/TKG || exit 127
rm -rf output_*

# TKG drops EXTRA_OPTIONS when there are JVM_OPTIONS.
if [ -n "$JIT_FLAGS" ]; then
  export EXTRA_OPTIONS="${EXTRA_OPTIONS:+$EXTRA_OPTIONS }$JIT_FLAGS"
  [ -z "$JVM_OPTIONS" ] || export JVM_OPTIONS="$JVM_OPTIONS $JIT_FLAGS"
fi

# shellcheck disable=SC2086 # "testList TESTLIST=a,b" is two words.
make _$TARGET ${custom_argument:+"$custom_argument"}
status=$?

# An unknown target fails as a test does, but leaves no TAP.
set -- output_*/*.tap
[ -e "$1" ] && exit "$status"
echo "error: TKG ran no test for TARGET=$TARGET" >&2
exit 127
