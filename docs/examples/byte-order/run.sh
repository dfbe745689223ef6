#!/bin/sh
# Does it fail on one architecture alone? Needs a coordinator (GRINDER_SERVER) with an x86_64 and an s390x agent.
# Usage: run.sh [OPTIONS OF grinder run]
set -e
programs=$(mktemp -d)
trap 'rm -r "$programs"' EXIT
for arch in x86_64 s390x; do
  "$arch-linux-gnu-gcc" -static -s "$(dirname "$0")/lengths.c" -o "$programs/lengths-$arch"
done
grinder run --name lengths --on 'x86_64 || s390x' --each -n 30 --ship "$programs" "$@" \
  -- './lengths-{{label:arch}}' '{{seed}}'
