#!/bin/sh
# Starts a saved target, waits for it, and writes its JUnit report. Needs curl and jq.
set -eu

usage() {
  cat >&2 <<'TEXT'
Usage: grind.sh [--cancel] TARGET [KEY=VALUE]...
  GRINDER_SERVER, GRINDER_TOKEN   the coordinator, and a token with the role trigger
  GRINDER_CA_FILE   who signed its certificate (the system's authorities)
  BUILD_TAG         set by Jenkins; the same tag and arguments mean the same grind
  GRIND_REPORT      where the JUnit report goes (grinder-junit.xml)
  GRIND_PATIENCE    how many seconds the coordinator may be away (600)
Exits 0 passed, 1 flaky or failed, 2 bad usage, 3 no verdict, 130 interrupted.
TEXT
  exit 2
}

fail() {
  printf 'grind.sh: %s\n' "$2" >&2
  exit "$1"
}

# A trap runs during `wait`, but only after a command in the foreground.
await_child() {
  child=$!
  wait "$child" || true
  child=
}

# PATH [CURL OPTION]... Leaves the body in $reply. Every call here is safe to repeat.
call() {
  url=${GRINDER_SERVER%/}/api/v1$1
  shift
  deadline=
  while :; do
    # The token goes through a pipe, since anyone can read a command line.
    printf 'Authorization: Bearer %s\n' "$GRINDER_TOKEN" |
      curl --silent --show-error --header @- --connect-timeout 20 --max-time 120 --output "$reply" \
        --write-out '%{http_code} %{exitcode}' "$@" "$url" > "$scratch/status" &
    await_child
    status=$(cat "$scratch/status")
    case $status in
      2??\ 0) return ;;
      400\ 0 | 413\ 0) fail 2 "$(problem)" ;;
      [34]??\ 0) fail 3 "$(problem)" ;;
      # curl's codes for a refused certificate and an unreadable authority, which waiting does not mend.
      *\ 60 | *\ 77) fail 3 "cannot trust $GRINDER_SERVER; GRINDER_CA_FILE names who signed its certificate" ;;
    esac
    : "${deadline:=$(($(date +%s) + patience))}"
    [ "$(date +%s)" -lt "$deadline" ] || fail 3 "no answer from $GRINDER_SERVER"
    sleep 1 &
    await_child
  done
}

problem() {
  jq --exit-status --raw-output .detail "$reply" 2> /dev/null || echo "status ${status% *} from $url"
}

submit() {
  call /grinds --header "Idempotency-Key: $key" --header 'Content-Type: application/json' \
    --data-binary "@$scratch/request"
  id=$(jq .id "$reply")
}

# If the reply to the submission was lost, sending it again is how to learn the grind's number.
cancel() {
  patience=10
  [ -n "$id" ] || submit
  call "/grinds/$id/cancel" --request POST
  echo "Cancelled grind $id."
}

# shellcheck disable=SC2317 # A trap calls it.
interrupted() {
  trap '' INT TERM HUP
  [ -z "$child" ] || kill "$child" 2> /dev/null || true
  cancel
  exit 130
}

only_cancel=false
if [ "${1-}" = --cancel ]; then
  only_cancel=true
  shift
fi
if [ $# -eq 0 ] || [ -z "${GRINDER_SERVER-}" ] || [ -z "${GRINDER_TOKEN-}" ]; then usage; fi
target=$1
shift
for pair; do
  case $pair in [A-Za-z_]*=*) ;; *) fail 2 "expected KEY=VALUE, got \"$pair\"" ;; esac
done
patience=${GRIND_PATIENCE:-600}
case $patience in *[!0-9]*) fail 2 "GRIND_PATIENCE: expected a number of seconds" ;; esac
[ -z "${GRINDER_CA_FILE-}" ] || export CURL_CA_BUNDLE="$GRINDER_CA_FILE"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
reply=$scratch/reply
child=
id=
jq --null-input --arg target "$target" '{target: $target, parameters: ($ARGS.positional |
  map(split("=") | {key: .[0], value: (.[1:] | join("="))}) | from_entries)}' --args "$@" > "$scratch/request"
key=$(echo "${JENKINS_URL-} ${BUILD_TAG:-$scratch $(date)}" | cat - "$scratch/request" | sha256sum | cut -d ' ' -f 1)

if $only_cancel; then
  cancel
  exit 0
fi

# An earlier build's report must not be published as this one's.
report=${GRIND_REPORT:-grinder-junit.xml}
rm -f "$report"
trap interrupted INT TERM HUP
submit
jq --raw-output '"Grind \(.id): \(.url)"' "$reply"
while verdict=$(jq --raw-output .verdict "$reply") && [ "$verdict" = null ]; do
  call "/grinds/$id?wait=60"
  jq --raw-output 'select(.verdict == null).summary' "$reply"
done
jq --raw-output '"Warning: \(.warnings[])", .summary' "$reply"

call "/grinds/$id/runs?format=junit"
cat "$reply" > "$report"
case $verdict in
  passed) exit 0 ;;
  flaky | failed) exit 1 ;;
  *) exit 3 ;;
esac
