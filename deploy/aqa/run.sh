#!/bin/sh
# One run of the Grinder target. The coordinator has checked every parameter. After an edit, run embed.sh.
# shellcheck source=/dev/null
. ./tkg.env
cd aqa-tests/TKG || exit 127
rm -rf output_*

# TKG drops EXTRA_OPTIONS when there are JVM_OPTIONS.
[ -z "$JVM_OPTIONS" ] || JVM_OPTIONS="$JVM_OPTIONS${JIT_FLAGS:+ $JIT_FLAGS}"
EXTRA_OPTIONS="$EXTRA_OPTIONS${JIT_FLAGS:+${EXTRA_OPTIONS:+ }$JIT_FLAGS}"
# The $ of an inner class passes through make and then through a shell, each of which would expand it.
escaped() {
  printf %s "$1" | sed 's/\$/\\$$/g'
}
JVM_OPTIONS=$(escaped "$JVM_OPTIONS")
EXTRA_OPTIONS=$(escaped "$EXTRA_OPTIONS")
APPLICATION_OPTIONS=$(escaped "$APPLICATION_OPTIONS")
export JVM_OPTIONS EXTRA_OPTIONS APPLICATION_OPTIONS
[ -n "$JVM_OPTIONS" ] || unset JVM_OPTIONS

# Older links give the whole path of a test, to which today's makefile would add its beginning again.
tests=$(printf ' %s' "$CUSTOM_TARGET" | sed -E 's, (test/(jdk|hotspot/jtreg|langtools)|(jdk|hotspot|langtools)/test)/, ,g; s/^ +//')
set --
for custom in $(printf %s "$TARGET" | grep -Eo '[a-z0-9_]*custom[a-z0-9_]*' | sed -E 's/_[0-9]+$//' | tr '[:lower:]' '[:upper:]'); do
  [ -z "$tests" ] || set -- "$@" "${custom}_TARGET=$tests"
done

# shellcheck disable=SC2086 # "testList TESTLIST=a,b" is two words.
make _$TARGET "$@"
status=$?

# An unknown target fails as a test does, but leaves no TAP.
set -- output_*/*.tap
if [ ! -e "$1" ]; then
  echo "error: TKG ran no test for TARGET=$TARGET" >&2
  exit 127
fi

# The cases are the jtreg tests of each target that has any, and the other targets as the TAP gives them.
cd "${1%/*}" || exit 127
find . -name '*.jtr.xml' > "$TMPDIR/jtreg"
tar -cf - -T "$TMPDIR/jtreg" | tar -xf - -C "$GRINDER_OUT"
awk -v reports="$TMPDIR/jtreg" '
  BEGIN { while ((getline path < reports) > 0) { split(path, part, "/"); sub(/_AOT_ITER_[0-9]+$/, "", part[2]); has_cases[part[2]] } }
  /^(not )?ok [0-9]+ - / { is_kept = !($($1 == "not" ? 5 : 4) in has_cases); if (is_kept) sub(/[0-9]+/, ++count) }
  is_kept
  END { print "1.." count + 0 }' "${1##*/}" > "$GRINDER_OUT/targets.tap"
exit "$status"
