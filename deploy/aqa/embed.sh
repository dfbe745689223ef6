#!/bin/sh
# Writes setup.sh and run.sh into Grinder.json, which has to stand alone.
set -eu
cd "$(dirname "$0")"
definition=$(jq --rawfile setup setup.sh --rawfile run run.sh \
  '.spec.setup = $setup | .spec.command = ["sh", "-c", $run]' Grinder.json)
printf '%s\n' "$definition" > Grinder.json
