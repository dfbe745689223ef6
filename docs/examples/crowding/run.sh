#!/bin/sh
# When many copies run at once, does each do more work, or wait more?
# Usage: run.sh [RUNS [COPIES]]
exec grinder run -n "${1:-16}" --tool cachegrind -j 1 \
  --ship "$(dirname "$0")" --setup 'cc -g crowding.c -o crowding' \
  --vs many -j "${2:-8}" \
  -- ./crowding
