"""Where runs start: directories, shipped trees, checkouts, downloads and set-up."""

import gzip
import hashlib
import os
import random
import shutil
import tarfile
from pathlib import Path

import pytest
from farm import Farm, is_alive, wait_until
from grinds import first_log, output
from sites import NO_PROXY
from trees import commit, entry, git, link, tar, write_tree, zipped


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Two agents of two slots, which have no git."""
    farm = Farm(tmp_path_factory.mktemp("fleet"))
    farm.env |= NO_PROXY
    tools = farm.directory / "tools"
    tools.mkdir()
    for name in ("sh", "cat", "ls", "stat", "readlink", "touch", "wc", "sleep", "chmod"):
        (tools / name).symlink_to(shutil.which(name))
    farm.serve()
    for name, arch in [("a", "x86_64"), ("b", "s390x")]:
        farm.agent(name, f"arch={arch}", slots=2, env={"PATH": str(tools)})
    yield farm
    farm.close()


def test_without_a_workspace_a_relative_program_suggests_ship(fleet):
    assert "--ship" in fleet.cli("run", "--", "./test", expect=2).stderr


def test_dir_is_chosen_by_label_and_a_missing_one_is_an_error(fleet, tmp_path):
    write_tree(tmp_path, {"x86_64/marker": ""})
    grind = fleet.grind("--each", "-n", 1, "--dir", tmp_path / "{{label:arch}}", "--", "cat", "marker", expect=3)
    runs = {run["agent"]: run for run in fleet.rows(grind)}
    assert (runs["a"]["outcome"], runs["b"]["outcome"]) == ("pass", "error")
    assert str(tmp_path / "s390x") in runs["b"]["reason"]


def test_a_shipped_program_runs_in_a_copy(fleet, tmp_path):
    program = write_tree(tmp_path, {"check": "#!/bin/sh\nls; echo spoilt > check\n", "neighbour": ""}) / "check"
    program.chmod(0o755)
    assert first_log(fleet, fleet.grind("-n", 1, "--ship", program, "--", "./check")) == b"check\n"
    assert program.read_text().startswith("#!")


def test_a_shipped_tree_keeps_modes_links_times_and_odd_names(fleet, tmp_path):
    odd = os.fsdecode(b"caf\xc3\xa9 \xff")
    write_tree(tmp_path, {"bin/tool": "", "lib/data": "data\n", ".hidden": "", "locked/file": "", odd: "odd\n"})
    (tmp_path / "empty").mkdir()
    (tmp_path / "bin/data").symlink_to("../lib/data")
    (tmp_path / "dangling").symlink_to("built/later")
    modes = {"bin/tool": "751", "lib/data": "444", ".hidden": "600", "empty": "700", "locked": "555"}
    for name, mode in modes.items():
        (tmp_path / name).chmod(int(mode, 8))
    os.utime(tmp_path / "lib/data", (1_000_000_000, 1_000_000_000))
    script = f"stat -c %a {' '.join(modes)}; stat -c %Y lib/data; readlink bin/data dangling; cat bin/data caf*"
    expected = [*modes.values(), "1000000000", "../lib/data", "built/later", "data", "odd"]
    assert output(fleet, script, "--ship", tmp_path).split() == expected


def test_a_rerun_starts_from_the_tree_as_it_was_shipped(fleet, tmp_path):
    write_tree(tmp_path, {"version": "one"})
    grind = fleet.grind("-n", 1, "--on", "a", "--ship", tmp_path, "--", "sh", "-c", "cat version; echo used > version")
    write_tree(tmp_path, {"version": "two"})
    assert first_log(fleet, fleet.json("rerun", grind["id"])) == b"one"
    assert first_log(fleet, fleet.json("rerun", grind["id"], "--ship", tmp_path)) == b"two"


def test_a_shipped_link_that_leads_outside_is_refused(fleet, tmp_path):
    (tmp_path / "escape").symlink_to("../elsewhere")
    assert "escape" in fleet.cli("run", "--ship", tmp_path, "--", "true", expect=2).stderr


def test_a_tree_past_the_limit_is_refused_before_it_is_packed(fleet, tmp_path):
    (tmp_path / "tree").mkdir()
    (tmp_path / "scratch").mkdir()
    with open(tmp_path / "tree/sparse", "wb") as file:
        file.truncate((16 << 30) + 1)
    result = fleet.cli("run", "--ship", tmp_path / "tree", "--", "true", env={"TMPDIR": tmp_path / "scratch"}, expect=2)
    assert "16 GiB" in result.stderr
    assert list((tmp_path / "scratch").iterdir()) == []


def test_a_checkout_is_of_the_ref_and_is_pinned(fleet, tmp_path):
    first = commit(tmp_path, {"version": "one", ".gitattributes": "version export-ignore\n"})
    git(tmp_path, "tag", "--annotate", "--message=release", "v1")
    git(tmp_path, "branch", "stable")
    second = commit(tmp_path, {"version": "two"})
    write_tree(tmp_path, {"version": "not committed"})
    for ref in ("v1", "stable", first[:10]):
        assert output(fleet, "cat version", "--git", tmp_path, "--ref", ref) == "one"

    grind = fleet.grind("-n", 1, "--git", tmp_path, "--", "cat", "version")
    assert (first_log(fleet, grind), grind["spec"]["commit"]) == (b"two", second)
    commit(tmp_path, {"version": "three"})
    assert first_log(fleet, fleet.json("rerun", grind["id"], "--ref", "main")) == b"three"
    assert "typo" in fleet.cli("run", "--git", tmp_path, "--ref", "typo", "--", "true", expect=2).stderr
    shutil.rmtree(tmp_path / ".git")
    assert first_log(fleet, fleet.json("rerun", grind["id"])) == b"two"


def test_variants_can_differ_in_their_ref(fleet, tmp_path):
    old = commit(tmp_path, {"test.sh": "exit 1"})
    commit(tmp_path, {"test.sh": "exit 0"})
    grind = fleet.grind("-n", 4, "--git", tmp_path, "--vs", "old", "--ref", old, "--", "sh", "test.sh", expect=1)
    assert {variant["name"]: variant["failures"] for variant in grind["by_variant"]} == {"default": 0, "old": 4}


def test_a_checkout_has_its_submodules_at_their_recorded_commits(fleet, tmp_path):
    commit(tmp_path / "inner", {"version": "inner one\n"})
    for parent, child in [("library", "inner"), ("top", "library")]:
        repository = write_tree(tmp_path / parent, {"version": f"{parent} one\n", "show": "#!/bin/sh\ncat $@\n"})
        (repository / "show").chmod(0o755)
        (repository / "alias").symlink_to("show")
        commit(repository, {})
        git(repository, "submodule", "add", f"../{child}", child)
        commit(repository, {})
        commit(tmp_path / child, {"version": "later\n"})
    script = "./alias version library/version library/inner/version"
    assert output(fleet, script, "--git", f"file://{tmp_path}/top") == "top one\nlibrary one\ninner one\n"


def test_a_download_is_fetched_once_and_a_rerun_uses_the_same_bytes(fleet, site):
    site.files["/jdk.tar.gz"] = tar(entry("release", b"17"))
    options = ["--each", "-n", 4, "--download", f"jdk={site.url}/jdk.tar.gz", "--require", "^17$"]
    grind = fleet.grind(*options, "--", "cat", "jdk/release")
    assert hashlib.sha256(site.files["/jdk.tar.gz"]).hexdigest() in str(grind["spec"])
    site.files["/jdk.tar.gz"] = tar(entry("release", b"21"))
    assert fleet.json("rerun", grind["id"])["total"]["outcomes"]["pass"] == 8
    assert site.requests == ["/jdk.tar.gz"]
    assert first_log(fleet, fleet.json("rerun", grind["id"], "--unset", "pins", "--unset", "require")) == b"21"


def test_each_architecture_gets_its_own_download(fleet, site):
    site.files = {f"/{arch}.tgz": tar(entry("arch", arch.encode())) for arch in ("x86_64", "s390x")}
    grind = fleet.grind(
        "--each", "-n", 1, "--download", f"jdk={site.url}/{{{{label:arch}}}}.tgz", "--", "cat", "jdk/arch"
    )
    assert {run["agent"]: fleet.log(grind, run["run"]) for run in fleet.rows(grind)} == {"a": b"x86_64", "b": b"s390x"}
    assert sorted(site.requests) == sorted(site.files)


def test_downloads_of_each_format_lie_beside_the_shipped_tree(fleet, site, tmp_path):
    site.files = {f"/{kind}": tar(entry("f", kind.encode() + b" "), compression=kind) for kind in ("gz", "bz2", "xz")}
    site.files |= {"/zip": zipped("f", "zip "), "/moved": f"{site.url}/gz"}
    options = [word for path in site.files for word in ("--download", f"{path[1:]}={site.url}{path}")]
    write_tree(tmp_path, {"f": "shipped"})
    assert (
        output(fleet, "cat gz/f bz2/f xz/f zip/f moved/f f", "--ship", tmp_path, *options) == "gz bz2 xz zip gz shipped"
    )


def test_a_download_keeps_modes_and_inner_links_but_no_setuid(fleet, site):
    site.files["/jdk"] = tar(
        entry("bin/java", b"#!/bin/sh\necho ran\n", mode=0o4755),
        link("lib/java", "../bin/java"),
        link("bin/twin", "bin/java", tarfile.LNKTYPE),
    )
    script = "jdk/lib/java; readlink jdk/lib/java; stat -c '%a %h' jdk/bin/twin"
    assert output(fleet, script, "--download", f"jdk={site.url}/jdk") == "ran\n../bin/java\n755 2\n"


@pytest.mark.parametrize(
    ("content", "problem"), [(None, "404"), (b"<html>Sign in</html>", "archive"), (b"", "archive")]
)
def test_a_download_that_is_no_archive_is_refused(fleet, site, content, problem):
    site.files["/jdk"] = content
    assert problem in fleet.cli("run", "-n", 1, "--download", f"jdk={site.url}/jdk", "--", "true", expect=2).stderr


def test_only_allowed_hosts_are_fetched_from(farm, site, tmp_path):
    site.files["/jdk"] = tar(entry("release"))
    commit(tmp_path / "repository", {"file": ""})
    (tmp_path / "jdk.tgz").write_bytes(site.files["/jdk"])
    (tmp_path / "config.toml").write_text('fetch_hosts = ["builds.example.invalid"]\n')
    farm.env |= NO_PROXY
    farm.serve("--config", tmp_path / "config.toml")
    farm.agent("a")
    for source in (
        ["--download", f"jdk={site.url}/jdk"],
        ["--download", f"jdk=http://builds.example.invalid@127.0.0.1:{site.server_port}/jdk"],
        ["--download", f"jdk=file://{tmp_path}/jdk.tgz"],
        ["--git", f"{site.url}/repository"],
        ["--git", tmp_path / "repository"],
    ):
        assert "fetch_hosts" in farm.cli("run", *source, "--", "true", expect=2).stderr
    assert site.requests == []


def oversized():
    header = tarfile.TarInfo("huge")
    header.size = 2 << 30
    return gzip.compress(header.tobuf() + bytes(1 << 16))


# Each takes a directory that the archive must not reach.
HOSTILE = {
    "dot-dot": (lambda outside: tar(entry("../" * 20 + f"{outside}/file".lstrip("/"))), '".."'),
    "dot-dot in a zip": (lambda outside: zipped("../" * 20 + f"{outside}/file".lstrip("/"), ""), '".."'),
    "absolute path": (lambda outside: tar(entry(f"{outside}/file")), "absolute"),
    "absolute link": (lambda outside: tar(link("door", str(outside)), entry("door/file")), "outside"),
    "relative link": (lambda _: tar(link("a/door", "../../beside")), "outside"),
    "link through a link": (lambda _: tar(link("here", "."), link("door", "here/..")), "outside"),
    "file through a link": (lambda _: tar(link("door", ".."), entry("door/file")), "link"),
    "hard link": (lambda outside: tar(link("twin", f"{outside}/file", tarfile.LNKTYPE)), "absolute"),
    "pipe": (lambda _: tar(entry("pipe", type=tarfile.FIFOTYPE)), "pipe"),
    "absurd size": (lambda _: oversized(), "limit"),
    "cut short": (lambda _: tar(entry("file", random.Random(1).randbytes(200_000)))[:100_000], "archive"),
}


@pytest.mark.parametrize(("make", "problem"), HOSTILE.values(), ids=HOSTILE)
def test_a_hostile_archive_is_refused_as_upload_and_as_download(fleet, site, tmp_path, make, problem):
    site.files["/archive"] = archive = make(tmp_path)
    digest = hashlib.sha256(archive).hexdigest()
    assert fleet.http("PUT", f"/api/v1/blobs/{digest}", archive).status == 204
    for source in ({"ship": f"sha256:{digest}"}, {"downloads": {"jdk": f"{site.url}/archive"}}):
        reply = fleet.http("POST", "/api/v1/grinds", {"command": ["true"], "runs": 1, **source})
        assert reply.status in (400, 422)
        assert problem in reply.json["detail"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("options", "workspaces"), [([], 4), (["--shared"], 2)], ids=["own", "shared"])
def test_set_up_runs_once_in_each_workspace_and_its_paths_stay_valid(fleet, tmp_path, options, workspaces):
    setup = f'echo "$PWD" >> {tmp_path}/setups; echo "$PWD" > built; echo "built on $GRINDER_AGENT"'
    (tmp_path / "slots").mkdir()
    script = f"""
        touch {tmp_path}/slots/$GRINDER_AGENT$GRINDER_SLOT
        until [ "$(ls {tmp_path}/slots | wc -l)" = 4 ]; do sleep 0.02; done
        [ "$(cat built)" = "$PWD" ]
    """
    grind = fleet.grind("--each", "-n", 10, "--setup", setup, *options, "--", "sh", "-c", script)
    paths = (tmp_path / "setups").read_text().split()
    assert len(paths) == len(set(paths)) == workspaces
    for agent, run in {run["agent"]: run["run"] for run in fleet.rows(grind)}.items():
        assert fleet.cli("log", grind["id"], run, "--setup").stdout == f"built on {agent}\n"
    assert [(Path(path) / "built").read_text().strip() for path in paths] == paths, "they are kept for a rerun"


def test_a_failed_set_up_is_an_error_with_its_log(fleet, tmp_path):
    setup = f"echo >> {tmp_path}/setups; echo 'make: no rule'; exit 2"
    grind = fleet.grind("-n", 50, "--on", "a", "--shared", "--setup", setup, "--", "touch", tmp_path / "ran", expect=3)
    assert (grind["total"]["runs"], grind["verdict"]) == (0, "no_verdict")
    assert "set-up" in grind["summary"]
    run = next(run["run"] for run in fleet.rows(grind) if run["outcome"] == "error")
    assert fleet.cli("log", grind["id"], run, "--setup").stdout == "make: no rule\n"
    assert (tmp_path / "setups").read_text() == "\n"
    assert not (tmp_path / "ran").exists()


def test_variants_that_differ_in_their_environment_get_their_own_set_up(fleet):
    options = ["--setup", "echo $CC > built", "--env", "CC=gcc", "--vs", "clang", "--env", "CC=clang"]
    grind = fleet.grind("-n", 4, *options, "--", "sh", "-c", '[ "$(cat built)" = "$CC" ]')
    assert grind["total"]["outcomes"]["pass"] == 8


def test_set_up_leaves_no_process_behind(fleet):
    assert not is_alive(int(output(fleet, "cat pid", "--setup", "sleep 300 & echo $! > pid")))


def test_a_cancel_ends_a_set_up(fleet, tmp_path):
    setup = f"echo $$ > {tmp_path}/pid; exec sleep 300"
    grind = fleet.grind("--detach", "-n", 1, "--setup", setup, "--", "true")
    pid = int(wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
    fleet.cli("cancel", grind["id"])
    wait_until(lambda: not is_alive(pid), "the set-up to be killed")
    assert fleet.json("wait", grind["id"], expect=3)["total"]["outcomes"]["error"] == 0


def test_a_local_set_up_runs_once_in_the_callers_directory(farm):
    farm.grind("-n", 8, "-j", 4, "--setup", "echo built >> log", "--", "cat", "log")
    assert (farm.cwd / "log").read_text() == "built\n"


def test_a_local_grind_can_ship_and_download(farm, site):
    farm.env |= NO_PROXY
    site.files["/jdk"] = tar(entry("release", b"17 "))
    write_tree(farm.cwd, {"version": "one"})
    script = "cat jdk/release version; touch litter"
    assert output(farm, script, "--ship", ".", "--download", f"jdk={site.url}/jdk") == "17 one"
    assert os.listdir(farm.cwd) == ["version"]


def test_the_cache_drops_the_least_recently_used_and_mends_damage(farm):
    farm.serve()
    farm.agent("a", arguments=["--cache-size", "250KiB"])
    cache = farm.directory / "work-a/cache"

    def ship(name, size=100_000):
        path = farm.cwd / name
        if not path.exists():
            path.write_bytes(random.Random(name).randbytes(size))
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        grind = farm.grind("-n", 1, "--ship", path, "--require", digest, "--", "sha256sum", name)
        return grind["spec"]["ship"].removeprefix("sha256:")

    first = ship("first")
    # A second name keeps the file's inode from being used again.
    os.link(cache / first, farm.cwd / "as-cached")
    ship("second")
    assert ship("first") == first
    assert (cache / first).samefile(farm.cwd / "as-cached")
    third = ship("third")
    assert set(os.listdir(cache)) == {first, third}

    (cache / third).write_bytes(b"damaged")
    assert ship("third") == third
    ship("larger than the cache", 300_000)
    assert sum(path.stat().st_size for path in cache.iterdir()) <= 250 << 10
