"""Four machines, and tests that fail on some of them."""

FLEET = {
    "ub16-390-1": ["ub16", "s390x", "z14"],
    "ub18-390-1": ["ub18", "s390x", "z15"],
    "ub18-ppcle-1": ["ub18", "ppcle"],
    "ub18-x86-1": ["ub18", "x86"],
}
# On one machine it fails 4 of 5, or 2 of 5 with a flag.
SUMS = """[ "$GRINDER_AGENT" = ub18-390-1 ] || exit 0
    [ -n "$1" ] && failures=2 || failures=4
    [ $(((GRINDER_RUN - 1) % 5)) -ge $failures ] || { echo "error: wrong sum"; exit 1; }
"""
TWO_KINDS = """case $GRINDER_AGENT in
    ub18-390-1) echo "error: wrong sum"; exit 1;;
    ub18-x86-1) [ $((GRINDER_RUN % 7)) = 0 ] || { echo "error: connection refused"; exit 2; };;
    esac
"""
