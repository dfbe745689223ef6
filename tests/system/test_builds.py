"""Recording CI builds, and what they say about a case."""

import contextlib
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from access import dial, head, new_token, refusal, reply_on, serve_with, stop
from ci_builds import history, junit, post, record
from farm import counts, sh, wait_until
from trees import git


@pytest.fixture
def ci(farm):
    farm.serve()
    return farm


def write(farm, name, content):
    (farm.cwd / name).parent.mkdir(exist_ok=True)
    (farm.cwd / name).write_bytes(content)
    return name


def tally(found):
    return found["failures"], found["runs"]


def cases_of(farm, build):
    items = farm.api("GET", f"/builds/{build['id']}/cases?limit=10000")["items"]
    return [(item["name"].removeprefix("Shop."), item["result"]) for item in items]


def rows_in(farm, *tables):
    with contextlib.closing(sqlite3.connect(f"file:{farm.data}/grinder.db?mode=ro", uri=True)) as database:
        return {table: database.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0] for table in tables}


def test_without_a_server_it_records_what_git_says(farm):
    git(farm.cwd, "init", "-q", "-b", "main")
    git(farm.cwd, "remote", "add", "origin", "https://user:secret@example.org/team/shop.git")
    git(farm.cwd, "commit", "-q", "--allow-empty", "-m", "first")
    commit = git(farm.cwd, "rev-parse", "HEAD")
    write(farm, "reports/a.xml", junit({"pays": "expected 2", "adds": "pass", "slow": "skip"}))
    write(farm, "reports/b.tap", b"1..1\nok 1 - lint\n")
    write(farm, "reports/summary.xml", b"<failsafe-summary><completed>1</completed></failsafe-summary>")
    said = farm.cli("record", "reports", "reports/a.xml").stdout
    assert f"Build 1 of shop (main, {commit[:12]}): 1 of 3 cases failed, 1 skipped." in said
    assert "Shop.pays: expected 2" in said
    build = farm.json("builds", 1)
    assert (build["commit"], build["main"], build["result"]) == (commit, True, "failed")
    assert build["failures"][0]["text"] == "expected 2\nat Shop.java:7\n"
    found = farm.json("history", "--project", "shop", "--case", "pays")
    assert (found["case"], tally(found["total"]), found["first_commit"]) == ("Shop.pays", (1, 1), commit)
    assert "1 of 3 cases failed" in farm.cli("builds", "--red").stdout


def test_results_count_once_shards_add_up_and_a_retry_is_another_attempt(ci):
    one, two = write(ci, "1.xml", junit({"a": "broke"})), write(ci, "2.xml", junit({"b": "pass"}))
    common = ["--project", "shop", "--branch", "main", "--commit", "c1", "--build", "7"]
    first = ci.json("record", one, *common, "--shard", "1")
    again = ci.cli("record", one, *common, "--shard", "1")
    assert "count once" in again.stderr
    more = ci.json("record", one, two, *common, "--shard", "1")
    assert (more["id"], more["repeated_reports"], more["summary"]) == (first["id"], 1, "1 of 2 cases failed.")
    both = ci.json("record", one, *common, "--shard", "2")
    assert (both["id"], both["summary"]) == (first["id"], "2 of 3 cases failed.")
    retry = ci.json("record", one, *common, "--shard", "1", "--attempt", "2")
    assert [(it["id"], it["attempt"]) for it in retry["attempts"]] == [(1, 1), (2, 2)]
    assert tally(history(ci, "a")["total"]) == (3, 3)
    assert [(it["name"], it["builds"]) for it in ci.json("builds", "--cases")["items"]] == [("Shop.a", 1)]

    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda _: post(ci, junit({"c": "pass"}), project="shop", commit="c2").status, range(4))
    assert sorted(statuses) == [200, 200, 200, 201]


def test_equal_names_are_not_retries(ci):
    build = record(ci, [("twin", "broke"), ("twin", "pass")], commit="c1")
    assert (build["result"], build["counts"]) == ("failed", {"passed": 1, "failed": 1, "skipped": 0, "retried": 0})
    found = history(ci, "twin")
    assert (tally(found["total"]), found["flake"]) == ((1, 2), False)
    same = [write(ci, name, b"1..1\nok 1\n") for name in ("a.tap", "b.tap")]
    assert ci.json("record", *same, "--project", "shop")["counts"]["passed"] == 2


@pytest.mark.parametrize("machine", [lambda n: f"host{n % 8}", lambda n: "matrix", lambda n: f"runner-{n}"])
def test_a_history_names_the_label_and_the_first_commit(ci, machine):
    for n in range(120):
        label = "s390x" if n % 2 else "x86"
        result = "torn read" if label == "s390x" and n >= 11 and n % 3 else "pass"
        record(ci, {"sums": result}, commit=f"c{n}", build=n, machine=machine(n), label=[label, "linux"])
    found = ci.json("history", "--project", "shop", "--case", "sums")
    assert counts(found["by_label"]) == {"linux": (37, 120), "s390x": (37, 60), "x86": (0, 60)}
    assert (found["suspects"]["finding"], found["suspects"]["tie"]) == ("named", ["s390x"])
    assert (found["first_commit"], found["pass_before"]["commit"]) == ("c11", "c10")
    said = ci.cli("history", "--project", "shop", "--case", "sums").stdout
    assert "Its failures follow s390x: 37 of 60 there, 0 of 60 elsewhere." in said and "at commit c11" in said


def test_only_the_main_branch_says_what_is_normal(ci):
    record(ci, {"a": "pass"}, commit="c1")
    record(ci, {"a": "pass"}, commit="c1", branch="refs/heads/trunk", main_branch="trunk")
    for attempt, result in enumerate(["broke", "pass", "broke", "retry"], 1):
        record(ci, {"a": result}, commit="c2", change=12, build=2, attempt=attempt)
    record(ci, {"a": "broke"}, commit="c3", main_branch="trunk")
    found = history(ci, "a")
    assert (tally(found["total"]), tally(found["elsewhere"])) == ((0, 2), (4, 5))
    assert (found["flake"], found["first_commit"], found["suspects"]) == (False, None, None)
    (red,) = ci.api("GET", "/projects/cases")["items"]
    assert (red["builds"], red["on_main"]) == (2, 0)
    assert [build["attempt"] for build in ci.json("builds", "--change", 12, "--red")["items"]] == [3, 1]


def test_what_shows_a_case_to_be_flaky(ci):
    outage = {f"down{n}": "no database" for n in range(21)}
    record(ci, {"retried": "retry", "same": "broke", "again": "broke", "fixed": "broke"}, commit="c1", build=1)
    record(ci, {"same": "pass"}, commit="c1", build=1, attempt=2)
    record(ci, {"again": "pass", "fixed": "pass", "port": "pass"}, commit="c2")
    record(ci, {"port": "broke"}, commit="c2", label="s390x")
    record(ci, {"again": "broke", "fixed": "pass"}, commit="c3")
    record(ci, outage, commit="c4", build=4)
    record(ci, dict.fromkeys(outage, "pass"), commit="c4", build=4, attempt=2)
    names = ["retried", "same", "again", "fixed", "port", "down1"]
    assert [name for name in names if history(ci, name)["flake"]] == ["retried", "same", "again"]


def test_grinds_stand_beside_builds(ci):
    ci.agent("a")
    report = junit({"pays": "broke"}).decode()
    record(ci, {"pays": "pass"})
    grind = ci.finish(ci.submit(sh('echo "$1" > "$GRINDER_OUT/r.xml"', report), runs=3, name="unit"))
    found = history(ci, "pays")
    assert [(it["kind"], it["id"], *tally(it)) for it in found["latest"]] == [
        ("grind", grind["id"], 3, 3),
        ("build", 1, 0, 1),
    ]
    assert tally(found["total"]) == (0, 1)
    assert counts(ci.json("history", "unit", "--case", "Shop.pays")["projects"]) == {"shop": (0, 1)}


def test_a_changing_suite_is_read_back_exactly_from_few_lists(ci):
    draw = random.Random(5)
    names = [f"t{n}" for n in range(1000)]
    sent = []
    for number in range(12):
        names.remove(draw.choice(names))
        names.append(f"new{number}")
        draw.shuffle(names)
        odd = dict(zip(draw.sample(names, 3), ["skip", "retry", "broke"], strict=True))
        cases = {name: odd.get(name, "pass") for name in names}
        sent.append((record(ci, cases, build=number), cases))
    words = {"pass": "passed", "skip": "skipped", "retry": "retried", "broke": "failed"}
    for build, cases in sent:
        assert cases_of(ci, build) == [(name, words[result]) for name, result in cases.items()]
    for name in ["new3", *(set(sent[0][1]) - set(names))]:
        results = [cases[name] for _, cases in sent if cases.get(name, "skip") != "skip"]
        assert tally(history(ci, f"Shop.{name}")["total"]) == (len(results) - results.count("pass"), len(results))
    # The other texts are the twelve orders.
    assert rows_in(ci, "case_texts")["case_texts"] <= 12 + 3


def test_a_bad_report_or_option_stores_nothing(ci):
    good = junit({"a": "pass", "b": "broke"})
    write(ci, "good.xml", good)
    for content, problem in [
        (b"", "bad is empty"),
        (b"hello", "bad is neither JUnit XML nor TAP"),
        (good[:-30], "bad is cut short"),
        (good.replace(b"</testcase>", b"</other>", 1), "bad is not well-formed XML"),
    ]:
        assert problem in ci.cli("record", "good.xml", write(ci, "bad", content), "--project=p", expect=2).stderr
    assert "missing.xml" in ci.cli("record", "good.xml", "missing.xml", "--project=p", expect=2).stderr
    assert "has no test case" in post(ci, b"<testsuites/>", project="p").json["detail"]
    for field, value in [
        ("url", "javascript:alert(1)"),
        ("url", "https://user:secret@ci.example.org/1"),
        ("commit", "--upload-pack=x"),
        ("attempt", "second"),
        ("project", "a\nb"),
        ("project", ""),
        ("comit", "c1"),
    ]:
        reply = post(ci, good, **({"project": "p"} | {field: value}))
        assert (reply.status, reply.json["field"]) == (400, field)
    many = b"1..100001\n" + b"ok\n" * 100_001
    assert "100,000 cases" in post(ci, many, project="p").json["detail"]
    with dial(ci, head(ci.token, "POST /api/v1/builds?project=p", f"Content-Length: {65 << 20}")) as connection:
        assert reply_on(connection).status == 413
    assert set(rows_in(ci, "builds", "build_parts", "build_cases", "case_texts").values()) == {0}


def test_a_build_in_which_no_case_ran_is_listed_as_red(ci):
    skipped = post(ci, junit({"a": "skip"}), project="p").json
    post(ci, junit({"a": "pass"}), project="p")
    red = ci.json("builds", "--red")["items"]
    assert [(build["id"], build["result"]) for build in red] == [(skipped["id"], "incomplete")]


def test_tests_that_broke_off_make_a_build_incomplete(ci):
    bailed = post(ci, b"1..3\nok 1 - a\nBail out! no database\n", project="p").json
    assert (bailed["result"], bailed["parts"][0]["problems"]) == ("incomplete", ["the report bailed out: no database"])
    cut = write(ci, "cut.xml", junit({"a": "pass", "b": "pass"})[:-30])
    for _ in range(2):
        build = ci.json("record", cut, "gone.xml", "--partial", "--project=p")
        assert (build["id"], build["result"], len(build["parts"][0]["problems"])) == (2, "incomplete", 2)


def test_a_failure_has_a_line_that_says_something(ci):
    gtest = b'<testsuite><testcase name="a"><failure>g.cc:4\nExpected equality\n  1</failure></testcase></testsuite>'
    yaml = b"1..1\nnot ok 1 - a\n  ---\n  duration_ms: 1\n  error: 'no such key'\n  ...\n"
    messages = [post(ci, report, project="p").json["failures"][0]["message"] for report in (gtest, yaml)]
    assert messages == ["g.cc:4 Expected equality", "'no such key'"]


def test_plain_curl_records(ci):
    token = new_token(ci, "ci", "recorder", project="shop")
    url = f"{ci.url}/api/v1/builds?branch=fix&label=a,b&label=c"
    for name, report in {"r.xml": junit({"a": "pass"}), "r.tap": b"1..1\nnot ok 1 - a\n"}.items():
        curl = ["curl", "-sS", "--noproxy", "*", "--fail-with-body", "-H", f"Authorization: Bearer {token}"]
        assert ci.spawn(*curl, "--data-binary", "@" + write(ci, name, report), url).wait() == 0
    assert [build["result"] for build in ci.api("GET", "/builds?project=shop")["items"]] == ["failed", "passed"]
    assert ci.api("GET", "/builds/1")["parts"][0]["labels"] == ["a", "b", "c"]


def test_a_token_records_its_own_project_and_main_only_if_allowed(ci):
    create = ["token", "create", "--role", "recorder"]
    assert "needs the project" in ci.cli(*create, "loose", expect=2).stderr
    changes = ci.cli(*create, "changes", "--project", "shop").stdout.strip()
    main = ci.cli(*create, "main", "--project", "shop", "--main-branch").stdout.strip()
    user = new_token(ci, "dev", "user")
    stop(ci.server)
    ci.serve()
    assert "shop, with its main branch" in ci.cli("token", "list").stdout
    report = junit({"a": "pass"})
    for token, fields, problem in [
        (main, {"project": "bank"}, 'only the project "shop"'),
        (changes, {"branch": "main"}, "may not record the main branch"),
        (changes, {"branch": "fix", "main_branch": "fix"}, "may not record the main branch"),
        (user, {"project": "shop", "branch": "master"}, "may not record the main branch"),
    ]:
        status, detail = refusal(post(ci, report, token, **fields))
        assert status == 403 and problem in detail
    real = post(ci, report, main, branch="main", build=1).json
    posing = post(ci, junit({"a": "broke"}), changes, branch="main", main_branch="other", build=1).json
    assert (real["main"], posing["main"], posing["id"]) == (True, False, real["id"] + 1)
    assert tally(history(ci, "a")["total"]) == (0, 1)


def test_old_builds_expire_and_leave_nothing(ci):
    record(ci, {"a": "retry", "b": "broke"}, commit="c1")
    stop(ci.server)
    serve_with(ci, 'keep_builds_for = "1s"')
    tables = ["builds", "build_parts", "build_cases", "build_machines", "red_cases", "flakes", "case_texts"]
    wait_until(lambda: set(rows_in(ci, *tables).values()) == {0}, "the build to expire")
    assert "may have expired" in ci.cli("builds", 1, expect=2).stderr
    stop(ci.server)
    ci.serve()
    assert record(ci, {"a": "retry", "b": "broke"}, commit="c1")["id"] == 2
