"""scripts/demo. How often its race is lost depends on the machine, so nothing here looks at the rates."""

import os
import pty
import re
import signal
import subprocess

import pytest
from farm import BIN, PATIENCE, ROOT, by_name, processes_with

LINK = re.compile(r"(http://127\.0\.0\.1:\d+)/grinds/1#token=(\w+)")


@pytest.fixture
def start_demo(farm):
    """Afterwards it must have left no process and no file."""
    scratch = farm.directory / "tmp"
    scratch.mkdir()
    env = {"GRINDER_BIN_DIR": str(BIN), "TMPDIR": str(scratch), "DEMO_OF": str(scratch)}
    yield lambda **options: farm.spawn(ROOT / "scripts/demo", env=env, stdin=subprocess.DEVNULL, **options)
    assert processes_with("DEMO_OF", scratch) == []
    assert list(scratch.glob("grinder-demo.*")) == []


def test_without_a_terminal_it_ends_after_the_table(start_demo):
    demo = start_demo(stdout=subprocess.PIPE, text=True)
    text = demo.communicate(timeout=3 * PATIENCE)[0]
    assert demo.returncode == 0
    assert dict(re.findall(r"^(threads=\d|\w+-\d) +\d+ of (\d+) ", text, re.MULTILINE)) == {
        **dict.fromkeys(["threads=2", "threads=4"], "100"),
        **dict.fromkeys(["small-1", "small-2", "large-1", "large-2"], "50"),
    }
    assert "Explained in" in text and re.search(r"Needs +a pause of .* \(shop\.c:\d+\)", text)
    assert LINK.search(text)


def test_on_a_terminal_it_serves_until_ctrl_c(farm, start_demo):
    screen, tty = pty.openpty()
    demo = start_demo(stdout=tty, start_new_session=True)
    os.close(tty)
    with open(screen) as lines:
        text = ""
        while "until Ctrl-C" not in text:
            text += next(lines)
        farm.url, farm.token = LINK.search(text).groups()
        assert farm.http("POST", "/api/v1/session", {"token": farm.token}, {"Authorization": None}).status == 204
        for agent in farm.api("GET", "/agents")["items"]:
            assert f"cores={agent['facts']['cores']}" in agent["labels"]

        # The fix that it suggests leaves no race to lose.
        locked = {"name": "locked", "setup": re.search("--setup '(.*)'", text)[1]}
        rerun = farm.api("POST", "/grinds/1/rerun", {"on": "large-2", "runs": 10, "variants": [locked]}, expect=201)
        assert by_name(farm.finish(rerun)["by_variant"])["locked"]["outcomes"]["pass"] == 10
        os.killpg(demo.pid, signal.SIGINT)
        assert demo.wait(PATIENCE) == 0
