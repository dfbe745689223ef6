"""The README and the guides, checked against what the programs do."""

import os
import re
import signal
import subprocess

import pytest
from farm import BIN, PATIENCE, ROOT, wait_until
from manual import code_blocks, dead_links, headings, pages_in, relative_links

README = ROOT / "README.md"


def test_every_link_resolves():
    assert dead_links(ROOT) == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in pages_in(ROOT) if page != README} <= set(relative_links(README))


def test_every_message_in_troubleshooting_is_in_the_sources():
    # The pattern joins the parts of a string literal that was split over several lines.
    sources = [
        re.sub(r'"\s*\n\s*"', "", path.read_text())
        for folder in ("agent", "coordinator")
        for path in (ROOT / folder).rglob("*.cpp")
    ]
    literals = "\n".join(literal for source in sources for literal in re.findall(r'"(?:[^"\\\n]|\\.)*"', source))
    messages = re.findall(r"`([^`]+)`", "\n".join(headings(ROOT / "docs/troubleshooting.md")))
    assert messages
    assert [message for message in messages if any(part.strip() not in literals for part in message.split("…"))] == []


@pytest.fixture
def terminal(farm):
    """terminal(script) starts a shell with grinder in its PATH and an empty home directory."""
    home = farm.directory / "home"
    home.mkdir()
    env = {
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "HOME": str(home),
        "XDG_STATE_HOME": str(home / "state"),
        "no_proxy": "localhost",
        # The tutorial starts pytest some 250 times, and the machine's plug-ins would slow each start.
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    shells = []

    def start(script, **options):
        shells.append(
            farm.spawn("bash", "-c", script, env=env, stdin=subprocess.DEVNULL, start_new_session=True, **options)
        )
        return shells[-1]

    yield start
    for shell in reversed(shells):
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGTERM)
            shell.wait(PATIENCE)


def output_of(terminal, script, **options):
    shell = terminal(script, stdout=subprocess.PIPE, text=True, **options)
    return shell.communicate(timeout=5 * PATIENCE)[0]


def test_the_farm_in_the_readme_works(farm, terminal):
    section = README.read_text().partition("\n## Use it on a farm\n")[2].partition("\n## ")[0]
    serve, agent, client = code_blocks(section, "sh")

    def start_daemon(name, script, ready):
        log = farm.directory / f"{name}.log"
        with open(log, "wb") as output:
            shell = terminal(script, stdout=output, stderr=output)
        wait_until(lambda: ready in log.read_text() or shell.poll() is not None, name)
        assert shell.poll() is None, log.read_text()

    # Only the port is changed, to one that is free.
    assert "--listen 127.0.0.1:7420" in serve
    start_daemon("coordinator", serve.replace(":7420", ":0"), "serving")
    port = wait_until(lambda: next(farm.cwd.glob("*/url"), None)).read_text().strip().rpartition(":")[2]
    start_daemon("agent", agent.replace(":7420", f":{port}"), "joined")
    text = output_of(terminal, client.replace(":7420", f":{port}"))
    assert re.search(r"^Flaky\. Failed \d+ of 100:", text, re.MULTILINE), text


def without_what_varies(text):
    """Masks the host, times and numbers. The line number in a place such as cart.py:8 stays."""
    text = re.sub(r"(?m)^(Grind .*, on) \S+$", r"\1 HOST", text)
    text = re.sub(r"\b(\d+m \d+s|\d+m|[\d.]+s)\b", "TIME", text)
    text = re.sub(r"(?<![:\d])\d+([.,]\d+)*", "#", text)
    return re.sub(r"(?m)^ +#", "#", text)


def is_shown_by(shown, printed):
    lines = without_what_varies(shown).splitlines()
    pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in lines)
    return re.fullmatch(pattern, without_what_varies(printed)) is not None


SEEDED = 'grinder() { [[ $1 =~ ^(run|hunt)$ ]] && set -- "$1" --seed 1 "${@:2}"; command grinder "$@"; }\n'


def test_the_tutorial_shows_what_its_commands_print(terminal):
    session = "".join(code_blocks((ROOT / "docs/tutorial.md").read_text(), "console"))
    steps = [step.split("\n", 1) for step in re.split(r"(?m)^\$ ", session)[1:]]
    script = SEEDED + "".join(f"{command}\nprintf '\\0'\n" for command, _ in steps)
    outputs = output_of(terminal, script, cwd=ROOT).split("\0")[:-1]
    for (command, shown), printed in zip(steps, outputs, strict=True):
        assert is_shown_by(shown, printed), f"$ {command}\n{printed}"
    assert "\nFixed: " in outputs[-1]
