"""What it costs to record CI builds, and to read them afterwards."""

import random
import statistics
import threading
from urllib.parse import quote

from measuring import interleaved, new_farm, show, simulated_agents, stored_bytes, timed

BUILDS, CASES = 1000, 20_000
WORDS = ["cache", "order", "total", "queue", "index", "parse", "retry", "close", "empty", "large", "unicode", "lock"]


class Suite:
    """Each build adds a test and drops one, runs its classes in a new order, and fails a few of 50 flakes."""

    def __init__(self):
        self.draw = random.Random(1)
        self.classes = [self.new_class(number) for number in range(CASES // 20)]
        self.flakes = {self.draw.choice(cases[1:]) for _, cases in self.draw.sample(self.classes, 50)}

    def new_name(self):
        return "test_" + "_".join(self.draw.sample(WORDS, 4)) + f"_{self.draw.randrange(1000)}"

    def new_class(self, number):
        return f"org.example.{self.draw.choice(WORDS)}.Part{number}Test", [self.new_name() for _ in range(20)]

    def report(self):
        self.draw.choice(self.classes)[1][0] = self.new_name()
        self.draw.shuffle(self.classes)
        failure = '<failure message="timed out">' + "\tat org.example.Queue.take(Queue.java:71)\n" * 30 + "</failure>"
        failed = {case for case in sorted(self.flakes) if self.draw.random() < 0.04}
        rows = (
            f'<testcase classname="{name}" name="{case}" time="0.012">{failure if case in failed else ""}</testcase>\n'
            for name, cases in self.classes
            for case in cases
        )
        return f"<testsuite>{''.join(rows)}</testsuite>".encode()


def record(farm, number, report):
    machine = f"machine=node{number % 10}&label={'s390x' if number % 2 else 'x86'}"
    reply = farm.http(
        "POST", f"/api/v1/builds?project=big&branch=main&build={number}&commit=c{number}&{machine}", report
    )
    assert reply.status == 201, reply.body


def fill(farm, builds):
    farm.serve()
    suite = Suite()
    return suite, [timed(record, farm, number, suite.report()) for number in range(builds)]


def page_time(farm, paths):
    return 1000 * statistics.median(timed(lambda: [farm.api("GET", path) for path in paths]) for _ in range(30))


def grind_time(farm, reports=(), **spec):
    """With `reports`, one of them is recorded each second meanwhile."""
    done = threading.Event()

    def keep_recording():
        while reports and not done.is_set():
            record(farm, *reports.pop())
            done.wait(1)

    recorder = threading.Thread(target=keep_recording)
    recorder.start()
    seconds = timed(lambda: farm.finish(farm.submit(["true"], runs=300_000, **spec)))
    done.set()
    recorder.join()
    return seconds


def ci_builds(rounds):
    with new_farm() as few, new_farm() as many:
        fill(few, 10)
        suite, seconds = fill(many, BUILDS)
        show("Recording a build of 20,000 cases, median of 1,000, in s", statistics.median(seconds))
        show("The slowest of those, in s", max(seconds), most=1)
        show("Bytes for each case and build, failures included", stored_bytes(many) / BUILDS / CASES, most=4)
        worst = few.api("GET", "/projects/cases")["items"][0]["name"]
        pages = {
            "The list of builds": ["/builds", "/projects"],
            "A build's page": ["/builds/7", "/builds/7/failures"],
            "The Tests page": ["/tests", "/projects/cases?limit=25"],
            "A flaky case's history": [f"/projects/history?project=big&case={quote(worst)}"],
        }
        for page, paths in pages.items():
            times = interleaved(
                rounds, many=lambda paths=paths: page_time(many, paths), few=lambda paths=paths: page_time(few, paths)
            )
            show(f"{page} at 1,000 builds", times["many"], "at 10", times["few"], " ms", most=2)
        simulated_agents(many, 10)
        reports = [(BUILDS + number, suite.report()) for number in range(30 * rounds)]
        times = interleaved(rounds, busy=lambda: grind_time(many, reports), alone=lambda: grind_time(many))
        show("300,000 simulated runs beside a build a second", times["busy"], "alone", times["alone"], " s", most=1.1)
