"""Pools on a real API server and kubelet. The one node, worker-1, has the label colour=red."""

import base64
import json
import os
import tomllib
from pathlib import Path

import pytest
from clusters import (
    KUBERNETES_BIN,
    Cluster,
    child_cgroups,
    command_lines,
    crash,
    eventually,
    pool_named,
    running,
    serve_pools,
    wait_for_problem,
    write_image,
)
from farm import ROOT, counts, sh, wait_until

pytestmark = pytest.mark.full

MANIFESTS = ROOT / "deploy/kubernetes"
AGENT = Path(os.environ.get("GRINDER_DIST_DIR", ROOT / "build/dist")) / "grinder-agent-x86_64"
POOL_NAMESPACE = "grinder-agents"


class Kubernetes(Cluster):
    def kubectl(self, *arguments, **options):
        return self.run("kubectl", f"--namespace={POOL_NAMESPACE}", *arguments, **options)

    def get(self, kinds):
        return json.loads(self.kubectl("get", kinds, "--output=json"))["items"]

    def names(self, kinds):
        return [item["metadata"]["name"] for item in self.get(kinds)]

    def wait_until_empty(self):
        eventually(lambda: not self.get("jobs,pods,secrets"), "every Job, pod and Secret to go")

    def write_coordinators_kubeconfig(self):
        """With the rights that deploy/kubernetes gives, and no more."""
        config = json.loads(self.run("kubectl", "config", "view", "--raw", "--output=json"))
        token = self.run("kubectl", "--namespace=grinder", "create", "token", "grinder").strip()
        config["users"][0]["user"] = {"token": token}
        (self.directory / "coordinator.kubeconfig").write_text(json.dumps(config))


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    assert AGENT.exists(), f"{AGENT} is missing: run ./dev dist"
    assert KUBERNETES_BIN.exists(), f"{KUBERNETES_BIN} is missing: ./dev test --full installs it"
    directory = tmp_path_factory.mktemp("kubernetes")
    write_image(directory / "image.tar", AGENT)
    env = {"KUBECONFIG": directory / "kubeconfig", "HOME": directory, "PATH": f"{KUBERNETES_BIN}:{os.environ['PATH']}"}
    with child_cgroups() as launcher, running("kubernetes.sh", Kubernetes(directory, env), launcher) as cluster:
        cluster.run("kubectl", "apply", f"--filename={MANIFESTS}/access.yaml")
        cluster.write_coordinators_kubeconfig()
        yield cluster


def sample_config(kubernetes):
    config = kubernetes.run(
        "kubectl", "create", "--dry-run=client", "--output=json", f"--filename={MANIFESTS}/config.yaml"
    )
    return json.loads(config)["data"]["grinder.toml"]


def use_cluster(farm, kubernetes):
    farm.env |= kubernetes.env | {"KUBECONFIG": kubernetes.directory / "coordinator.kubeconfig"}


def serve(farm, kubernetes, **pools):
    use_cluster(farm, kubernetes)
    serve_pools(farm, pools, **pool_settings(kubernetes))


def pool_settings(kubernetes):
    """The sample pool's security settings, with what a cluster needs that has no pod network and no registry."""
    [sample] = tomllib.loads(sample_config(kubernetes))["pools"].values()
    return {
        "engine": "kubernetes",
        "namespace": sample["namespace"],
        "image": "localhost/agent:test",
        "max_agents": 1,
        "pod": sample["pod"] | {"hostNetwork": True, "nodeSelector": {"colour": "red"}},
        "container": sample["container"] | {"imagePullPolicy": "Never", "resources": {}},
    }


def test_the_manifests_are_accepted(farm, kubernetes):
    accepted = kubernetes.run("kubectl", "apply", "--dry-run=server", "--validate=strict", f"--filename={MANIFESTS}")
    assert "statefulset.apps/grinder" in accepted
    (farm.directory / "sample.toml").write_text(sample_config(kubernetes))
    use_cluster(farm, kubernetes)
    farm.serve("--config", farm.directory / "sample.toml")
    assert pool_named(farm, "cluster")["engine"] == "kubernetes"


def test_a_grind_runs_in_a_pod_and_survives_its_deletion_and_a_crash(farm, kubernetes):
    label = "costs$(HOME)"
    pool = {"labels": ["red", label]}
    serve(farm, kubernetes, red=pool)
    grind = farm.submit(sh("env; until [ -e /tmp/open ]; do sleep 0.1; done"), on="red", runs=3)

    def busy_pod(other_than=None):
        agents = farm.api("GET", "/agents")["items"]
        pods = [pod for pod in kubernetes.get("pods") if pod["status"]["phase"] == "Running"]
        names = [pod["metadata"]["name"] for pod in pods if pod["metadata"]["name"] != other_than]
        return len(names) == 1 and any(agent["running"] for agent in agents) and names[0]

    first = eventually(busy_pod, "a run in a pod")
    [secret], [job] = kubernetes.get("secrets"), kubernetes.get("jobs")
    token = base64.b64decode(secret["data"]["token"]).decode()
    assert [owner["uid"] for owner in secret["metadata"]["ownerReferences"]] == [job["metadata"]["uid"]]
    shown = json.dumps(kubernetes.get("jobs,pods,events")) + kubernetes.kubectl("logs", first) + command_lines()
    assert token not in shown + (farm.directory / "serve.log").read_text()

    kubernetes.kubectl("delete", "pod", first)
    second = eventually(lambda: busy_pod(other_than=first), "a run in another pod")
    crash(farm)
    serve(farm, kubernetes, red=pool)
    wait_until(lambda: (now := pool_named(farm, "red"))["agents"] == now["jobs"] == 1, "the pod to be adopted")
    assert kubernetes.names("pods") == [second]

    kubernetes.kubectl("exec", second, "--", "sh", "-c", ": >/tmp/open")
    ended = farm.finish(grind)
    assert (ended["verdict"], counts(ended["by_agent"])) == ("passed", {"worker-1": (0, 3)})
    assert label in [row["name"] for row in ended["by_label"]]
    assert "lost" in [attempt["kind"] for attempt in farm.rows(grind, "attempts")]
    environment = farm.log(grind, 1).decode()
    assert "GRINDER_AGENT=worker-1" in environment and "GRINDER_TOKEN" not in environment
    kubernetes.wait_until_empty()


def test_trouble_is_shown_in_the_engines_words_and_leaves_nothing(farm, kubernetes):
    pod = pool_settings(kubernetes)["pod"]
    troubles = {
        "misspelt": ({"pod": pod | {"nodeSelectr": {}}}, 'unknown field "spec.template.spec.nodeSelectr"'),
        "unplaced": ({"pod": pod | {"nodeSelector": {"colour": "blue"}}}, "didn't match Pod's node affinity/selector"),
        "no-image": ({"image": "localhost/absent:1"}, "ErrImageNeverPull"),
        "dying": ({"agent": ["sh", "-c", "echo no such luck >&2; exit 7"]}, "exit 7 on worker-1, Error: no such luck"),
        "retried": ({"pod": pod | {"serviceAccountName": "later"}}, 'serviceaccount "later" not found'),
    }
    serve(farm, kubernetes, **{name: settings for name, (settings, _) in troubles.items()})
    grinds = {name: farm.submit(["sh", "-c", ":"], on=name, runs=1) for name in troubles}
    for name, (_, words) in troubles.items():
        wait_for_problem(farm, name, words)
        if name != "retried":
            farm.cli("cancel", grinds[name]["id"])
    kubernetes.kubectl("create", "serviceaccount", "later")
    assert farm.finish(grinds["retried"])["verdict"] == "passed"
    kubernetes.wait_until_empty()
