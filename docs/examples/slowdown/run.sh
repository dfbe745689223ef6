#!/bin/sh
# How much slower and larger is the ASan build?
# Usage: run.sh [RUNS]
exec grinder run -n "${1:-20}" \
  --ship "$(dirname "$0")" --setup 'cc -g -O1 slowdown.c -o slowdown' \
  --vs asan --setup 'cc -g -O1 -fsanitize=address slowdown.c -o slowdown' \
  -- ./slowdown
