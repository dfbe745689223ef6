#!/bin/sh
# Is the instruction count the same in every run, and if not, which function varies?
# Usage: run.sh [RUNS]
exec grinder run -n "${1:-10}" --tool cachegrind \
  --ship "$(dirname "$0")" --setup 'cc -g counts.c -o counts' \
  --vs salted --env SALTED=1 \
  -- ./counts
