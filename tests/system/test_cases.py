"""What the coordinator makes of test cases: their list, and grinds, verifications and searches by one of them."""

import pytest
from farm import by_name, counts, sh
from flakes import POLLUTED, PYTEST

# It writes TAP. `broken` always fails, and `sways` in every fourth run, with `follows`. FIXED=1 mends those two.
SUITE = """exec > "$GRINDER_OUT/suite.tap"
    echo "1..$((4 + ${BROKEN:-1}))"
    for n in $(seq ${BROKEN:-1}); do echo "not ok - broken $n"; done
    [ $((GRINDER_RUN % 4)) = 0 ] && [ -z "$FIXED" ] && not="not " || not=""
    echo "${not}ok - sways"; echo "${not}ok - follows"; echo "ok - sound"; echo "ok - absent # SKIP"
    exit 1"""


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agents({"a": ["x86"], "b": ["s390x"]})
    return shared_farm


@pytest.fixture(scope="module")
def suite(fleet):
    return fleet.finish(fleet.submit(sh(SUITE), runs=20, on="a", name="suite", env={"BROKEN": "120"}))


def test_one_flaky_case_leads_among_120_broken_ones(fleet, suite):
    listed = fleet.json("cases", suite["id"])
    assert [(case["name"], case["class"]) for case in listed["items"][:2]] == [("follows", "flaky"), ("sways", "flaky")]
    assert listed["counts"] == suite["case_counts"] == {"flaky": 2, "broken": 120, "passed": 1, "skipped": 1}
    assert len(listed["items"]) == 124 and listed["next_cursor"] is None
    sways = by_name(listed["items"])["sways"]
    assert (sways["failures"], sways["runs"], sways["example"]) == (5, 20, 4)
    assert counts(sways["by_agent"]) == {"a": (5, 20)}
    assert sways["together"] == {"count": 1, "names": ["follows"]}
    assert [case["name"] for case in suite["cases"][:2]] == ["follows", "sways"]
    shown = fleet.cli("show", suite["id"]).stdout
    assert "2 are flaky and 120 failed every time" in shown.splitlines()[1] and f"grinder cases {suite['id']}" in shown


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["--class", "passed"], ["sound"]),
        (["--class", "SKIPPED"], ["absent"]),
        (["--search", "SWAY"], ["sways"]),
        (["--limit", "1", "--cursor", "1"], ["sways"]),
    ],
)
def test_the_list_is_filtered(fleet, suite, arguments, names):
    assert [case["name"] for case in fleet.json("cases", suite["id"], *arguments)["items"]] == names


def test_a_run_lists_its_cases_in_their_order(fleet, suite):
    listed = fleet.json("cases", suite["id"], "--run", 4)["items"]
    assert [(case["name"], case["result"]) for case in listed[-4:]] == [
        ("sways", "failed"),
        ("follows", "failed"),
        ("sound", "passed"),
        ("absent", "skipped"),
    ]


def test_a_finished_grind_is_seen_by_one_case(fleet, suite):
    seen = fleet.json("show", suite["id"], "--case", "sways")
    assert (seen["verdict"], seen["total"]["failures"], seen["total"]["runs"]) == ("flaky", 5, 20)
    assert "sways" in fleet.cli("show", suite["id"], "--case", "sawys", expect=2).stderr


def test_the_flakiest_cases_are_listed_and_have_a_history(fleet, suite):
    listed = [case for case in fleet.api("GET", "/tests?limit=100")["cases"] if case["test"] == "suite"]
    assert {case["name"] for case in listed} == {"sways", "follows"}
    total = fleet.json("history", "suite", "--case", "sound")["total"]
    assert total["failures"] == 0 and total["runs"] >= 20


def test_a_case_is_verified_though_its_suite_is_broken(fleet, suite):
    still = fleet.json("verify", suite["id"], "--case", "sways", "--env", "OTHER=1", expect=1)
    assert still["search"]["finding"] == "still_fails"
    fixed = fleet.json("verify", suite["id"], "--case", "sways", "--env", "FIXED=1")
    assert (fixed["search"]["finding"], fixed["spec"]["search"]["failures"]) == ("fixed", 5)


def test_a_case_is_bisected_though_its_suite_is_broken(fleet):
    script = '[ "${GRINDER_VALUE:-9}" -ge 6 ] || FIXED=1\n' + SUITE.replace("GRINDER_RUN % 4", "GRINDER_SEED % 2")
    grind = fleet.finish(fleet.submit(sh(script), runs=20, on="a", seed=1))
    found = fleet.json("bisect", grind["id"], "--case", "sways", "--range", "0..9", "--seed", 1)
    assert found["search"]["culprit"] == "6"


def test_a_case_is_compared_and_rerun_where_it_failed(fleet):
    script = '[ "$GRINDER_AGENT" = a ] && FIXED=1\n' + SUITE.replace("GRINDER_RUN % 4", "GRINDER_SEED % 2")
    grind = fleet.finish(fleet.submit(sh(script), runs=20, spread="each", seed=1))
    arguments = ["--case", "sways", "--where-failed", "--seed", 2, "-n", 40, "--vs", "mended", "--env", "FIXED=1"]
    again = fleet.json("rerun", grind["id"], *arguments, expect=1)
    assert set(counts(again["by_agent"])) == {"b"}
    assert [comparison["finding"] for comparison in again["comparisons"]] == ["lower"]


@pytest.fixture
def polluted(farm):
    (farm.cwd / "test_cache.py").write_text(POLLUTED)
    return farm.grind("-n", 2, *PYTEST, expect=1)


def test_narrow_names_the_polluter_and_a_command_that_shows_it(farm, polluted):
    found = farm.json("narrow", polluted["id"], "--case", "test_victim")
    assert found["search"]["items"] == ["test_cache.test_fills[with space]"]
    step = found["conclusions"][0]["step"]
    arguments = [f"--preceded-by={name}" for name in step["request"]["preceded_by"]]
    shown = farm.json("rerun", step["grind"], "-n", 1, *arguments, expect=1)
    assert [case["name"] for case in farm.json("cases", shown["id"], "--run", 1)["items"]] == [
        "test_cache.test_fills[with space]",
        "test_cache.test_victim",
    ]


def test_narrow_names_what_a_case_needs_in_order_to_pass(farm, polluted):
    alone = farm.json("rerun", polluted["id"], "--case", "test_leans", "--alone", expect=1)
    found = farm.json("narrow", alone["id"], "--case", "test_leans")
    assert (found["search"]["items"], found["spec"]["search"]["find"]) == (
        ["test_cache.test_fills[with space]"],
        "pass",
    )


def test_narrow_refuses_a_case_that_never_failed(farm, polluted):
    refusal = farm.cli("narrow", polluted["id"], "--case", "test_late", expect=2).stderr
    assert "no failure" in refusal
