#!/usr/bin/env bash
# Usage: make-page.sh PROGRAM TEMPLATE OUTPUT.gz
# The line @HELP@ of the template becomes the --help of the program and all its commands, so the page cannot go stale.
set -euo pipefail
shopt -s inherit_errexit
program=$1 template=$2 output=$3

describe() {
  local help command
  help=$("$program" "$@" --help)
  awk -v command="${*:+${program##*/} $*}" -f "$(dirname "$0")/help-to-roff.awk" <<<"$help"
  while read -r command; do
    describe "$@" "$command"
  done < <(sed -nE '/^[A-Z].*commands:$/,/^$/s/^  ([a-z-]+).*/\1/p' <<<"$help")
}

version=$("$program" --version)
commands=$(describe)
sed -e "s/@VERSION@/$version/" -e '/^@HELP@$/{r /dev/stdin' -e 'd}' "$template" <<<"$commands" | gzip -9n >"$output"
