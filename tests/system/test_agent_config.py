"""The agent's TOML file, and the sample files that the packages install."""

import re
import subprocess

import pytest
from farm import BIN, PATIENCE, ROOT, by_name, wait_until

SAMPLES = ROOT / "deploy/config"


@pytest.fixture
def config(shared_farm, tmp_path):
    """Where the file goes, beside a token."""
    (tmp_path / "agent.token").write_bytes((shared_farm.data / "agent.token").read_bytes())
    return tmp_path / "agent.toml"


def joined(farm, name, config, *options, **spawning):
    """The coordinator's view of an agent started with this file."""
    spawning.setdefault("env", {"GRINDER_SERVER": "", "GRINDER_TOKEN": ""})
    agent = farm.daemon(f"agent-{name}", BIN / "grinder-agent", "--config", config, *options, **spawning)

    def listed():
        assert agent.poll() is None, (farm.directory / f"agent-{name}.log").read_text()
        return by_name(farm.api("GET", "/agents")["items"]).get(name)

    return wait_until(listed, f"{name} to join")


def refusal(config):
    agent = subprocess.run(
        [BIN / "grinder-agent", "--config", config], capture_output=True, text=True, timeout=PATIENCE, env={}
    )
    assert (agent.returncode, agent.stdout) == (2, ""), agent.stderr
    return agent.stderr


def settings(farm, name):
    return f"""# A build machine.

server = "{farm.url}"
token_file = "agent.token"
work = "wörk"
name = "{name}"
labels = ["z15", "docker"]
no_auto_labels = true
slots = 3
"""


@pytest.mark.parametrize(("name", "encoding", "newline"), [("unix", "utf-8", "\n"), ("notepad", "utf-8-sig", "\r\n")])
def test_the_file_alone_joins_a_machine_and_its_paths_start_at_the_file(shared_farm, config, name, encoding, newline):
    config.write_text(settings(shared_farm, name), encoding=encoding, newline=newline)
    agent = joined(shared_farm, name, config)
    assert (sorted(agent["labels"]), agent["slots"]) == (["docker", "z15"], 3)
    grind = shared_farm.finish(shared_farm.submit(["pwd"], on=name, runs=1))
    assert shared_farm.log(grind, 1).decode().startswith(f"{config.parent}/wörk/")


def test_options_win_over_the_file(shared_farm, config):
    config.write_text(settings(shared_farm, "from-file").replace(shared_farm.url, "http://127.0.0.1:1"))
    options = ["--server", shared_farm.url, "--name", "from-option", "--slots", 2, "--label", "gpu"]
    agent = joined(shared_farm, "from-option", config, *options)
    assert (agent["labels"], agent["slots"]) == (["gpu"], 2)
    assert (config.parent / "wörk").is_dir()


MISTAKES = {
    "unknown key": ("slot = 4", "slot: unknown key"),
    "wrong case": ("Slots = 4", "Slots: unknown key"),
    "table": ("[agent]", "agent: unknown key"),
    "quoted number": ('slots = "4"', "slots: expected a whole number"),
    "no slots": ("slots = 0", "slots: expected a whole number from 1"),
    "one label": ('labels = "z15"', "labels: expected a list"),
    "quoted flag": ('targets_only = "false"', "targets_only: expected true or false"),
    "size": ('cache_size = "lots"', "cache_size: expected a size"),
    "time": ('idle_exit = "soon"', "idle_exit: expected a time"),
    "no quotes": ("name = ub18", "Error while parsing"),
    "twice": ('server = "http://127.0.0.1:2"', "Error while parsing"),
}


@pytest.mark.parametrize(("line", "problem"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_refused_with_its_line(tmp_path, line, problem):
    config = tmp_path / "agent.toml"
    config.write_text(f'# Ours.\nserver = "http://127.0.0.1:1"\n\n{line}\n', encoding="utf-8-sig", newline="\r\n")
    assert f"{config}, line 4: {problem}" in refusal(config)


def test_a_missing_file_is_refused_by_name(tmp_path):
    assert f"{tmp_path}/absent.toml" in refusal(tmp_path / "absent.toml")


def test_a_file_in_utf_16_is_refused(tmp_path):
    config = tmp_path / "agent.toml"
    config.write_text('server = "http://127.0.0.1:1"\n', encoding="utf-16")
    assert re.search(f"{config}, line 1: .*utf-8", refusal(config), re.IGNORECASE)


def uncommented(sample, but):
    """A sample with every setting that it suggests, except those that name a file that is not there."""
    return re.sub(rf"^# (?!{but})(\w+ = |\[\[)", r"\1", (SAMPLES / sample).read_text(), flags=re.MULTILINE)


def test_every_setting_of_the_agents_sample_is_accepted(shared_farm, config):
    config.write_text(uncommented("agent.toml", but="ca_file"))
    options = ["--server", shared_farm.url, "--proxy", "none", "--work", config.parent / "work"]
    agent = joined(shared_farm, "ub18-390-1", config, *options)
    assert {"z15", "docker"} <= set(agent["labels"])


def test_every_setting_of_the_coordinators_sample_is_accepted(farm, tmp_path):
    config = tmp_path / "coordinator.toml"
    config.write_text(uncommented("coordinator.toml", but="tls_"))
    (tmp_path / "git-token").write_text("s3cret")
    farm.serve("--config", config)
    assert farm.api("GET", "/agents")["items"] == []
