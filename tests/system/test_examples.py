"""The examples in docs/examples, run as their reader would."""

import os
import re
import subprocess

from farm import BIN, PATIENCE, ROOT, by_name
from grinds import described


def example(farm, name, *arguments):
    """What it prints, and its grind."""
    directory = ROOT / "docs/examples" / name
    files = set(directory.iterdir())
    env = {"PATH": f"{BIN.resolve()}:{os.environ['PATH']}"}
    script = farm.spawn(directory / "run.sh", *arguments, env=env, stdout=subprocess.PIPE, text=True)
    text = script.communicate(timeout=3 * PATIENCE)[0]
    assert script.returncode == 0, text
    assert set(directory.iterdir()) == files
    return text, described(farm.json("show", 1))


def test_counts_says_what_is_deterministic_and_what_varies(farm):
    text, grind = example(farm, "counts", 3)
    plain, salted = (count for count in grind["counts"] if count["event"] == "Ir")
    assert (plain["deterministic"], salted["deterministic"]) == (True, False)
    assert [function["function"] for function in salted["varying"]] == ["find_free_bucket"]
    assert "identical in 3 runs" in text and "find_free_bucket varies most" in text


def test_crowding_shows_equal_work_beside_the_times(farm):
    text, grind = example(farm, "crowding", 4, 4)
    (comparison,) = grind["comparisons"]
    assert comparison["instruction_ratio"] == 1
    assert re.search(r"wall time.*CPU time.*1\.000x the instructions", comparison["crowding"])
    assert comparison["crowding"] in text and "did more work" not in text
    assert grind["profiles"][1]["functions"][0]["function"] == "sum"


def test_slowdown_compares_the_asan_build_with_the_plain_one(farm):
    text, grind = example(farm, "slowdown", 3)
    (comparison,) = grind["comparisons"]
    assert comparison["time_ratio"] > 0 and comparison["memory_ratio"] > 3
    slowest = by_name(grind["by_variant"])["asan"]["cost"]["slowest"][0]["run"]
    assert re.search(rf"^asan .* MiB \([\d.]+x\) +{slowest} \(", text, re.MULTILINE)
