"""Tests whose failures follow from the seed, and searches through them."""

from grinds import described

# Fails for three seeds in ten.
FLAKE = '[ $((GRINDER_SEED % 10)) -ge 3 ] || { echo "error: lost update"; exit 1; }'
ALWAYS_FROM_37 = '[ "$GRINDER_VALUE" -lt 37 ] || { echo "error: lost update"; exit 1; }'


def search(farm, command, *arguments, **options):
    return described(farm.json(command, "--seed", 1, *arguments, **options))


def outcome(grind):
    return grind["search"]["finding"], grind["search"]["culprit"]
