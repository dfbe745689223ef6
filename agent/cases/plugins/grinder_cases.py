"""Tells grinder of each test case that pytest runs, and selects or shuffles them. See plugins.hpp.

It runs in whatever Python the tests use, so it keeps to old syntax.
"""

import hashlib
import json
import os
import re
import sys

import pytest

HERE = os.path.dirname(os.path.abspath(__file__))
LISTS = (("PYTHONPATH", os.pathsep, HERE), ("PYTEST_PLUGINS", ",", __name__))
DETAIL_END = 16384

with open(os.path.join(HERE, os.pardir, "plan.json"), "rb") as plan_file:
    PLAN = json.loads(plan_file.read().decode("utf-8"))

IS_NESTED = any(name in os.environ for name in PLAN["signs_of_nesting"])
IN_ENVIRONMENT = [entry for entry in LISTS if entry[2] in os.environ.get(entry[0], "").split(entry[1])]
running = []


def hide():
    """A pytest that a test starts must not find this plug-in."""
    for name, separator, own in IN_ENVIRONMENT:
        rest = [part for part in os.environ.pop(name, own).split(separator) if part != own]
        if rest:
            os.environ[name] = separator.join(rest)


def show():
    for name, separator, own in IN_ENVIRONMENT:
        os.environ[name] = os.environ[name] + separator + own if os.environ.get(name) else own


hide()


def names_of(nodeid):
    """The class and the name that --junitxml gives it."""
    path, bracket, parameters = nodeid.partition("[")
    parts = [part for part in path.split("::") if part != "()"]
    parts[0] = re.sub(r"\.py$", "", parts[0].replace("/", "."))
    return {"class": ".".join(parts[:-1]) or "pytest", "name": parts[-1] + bracket + parameters}


def detail_of(report):
    crash = getattr(report.longrepr, "reprcrash", None)
    text = (crash.message + "\n" if crash else "") + str(report.longrepr)
    if len(text) > 2 * DETAIL_END:
        text = text[:DETAIL_END] + "\n" + text[-DETAIL_END:]
    return text.encode("utf-8", "replace").decode("utf-8")


def shuffle_key(item):
    """Modules and classes stay together, so that their fixtures are set up once. The order of two cases does not
    depend on which others there are."""
    path, bracket, parameters = item.nodeid.partition("[")
    parts = path.split("::")
    parts[-1] += bracket + parameters
    parts[:1] = parts[0].rpartition("/")[::2]
    prefixes = (json.dumps([PLAN["seed"]] + parts[: depth + 1]) for depth in range(len(parts)))
    return [hashlib.sha256(prefix.encode()).digest() for prefix in prefixes]


def root_of(config):
    return str(getattr(config, "rootpath", None) or config.rootdir)


def collect_only_selected_files(config):
    """Returns whether it could."""
    given = [os.path.abspath(str(argument).partition("::")[0]) for argument in config.args]
    if not all(os.path.exists(path) for path in given) or not all(case["file"] for case in PLAN["selected"]):
        return False
    files = sorted({os.path.normpath(os.path.join(root_of(config), case["file"])) for case in PLAN["selected"]})
    files = [file for file in files if any((file + os.sep).startswith(os.path.join(path, "")) for path in given)]
    if not files or not all(os.path.isfile(file) for file in files):
        return False
    config.args[:] = files
    return True


class Recorder:
    def __init__(self, config):
        self.config = config
        self.is_worker = hasattr(config, "workerinput")
        self.is_whole = True
        self.leaves_out_files = False
        self.reports = {}
        # Both are taken now, since a test may replace open() or json.dumps.
        self.journal = open(os.path.join(HERE, os.pardir, "journal"), "ab", 0)  # noqa: SIM115
        self.encode = json.JSONEncoder().encode

    def write(self, event, nodeid=None, **fields):
        # xdist's workers tell their controller, which writes for them all.
        if self.is_worker and event != "shuffled":
            return
        fields.update(names_of(nodeid) if nodeid else {}, event=event)
        self.journal.write(self.encode(fields).encode() + b"\n")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self):
        if self.config.pluginmanager.has_plugin("dsession"):
            show()
        elif HERE in sys.path:
            sys.path.remove(HERE)
        self.leaves_out_files = bool(PLAN["selected"]) and collect_only_selected_files(self.config)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.is_whole = False
            # A module may count on what an earlier one has put on sys.path.
            if self.leaves_out_files:
                self.write("needs_all_files")
            # A module that cannot be imported is no part of a selection from the others.
            if PLAN["selected"] is None or self.leaves_out_files:
                self.write(report.outcome, report.nodeid or "collection", detail=detail_of(report))

    # This comes after every other plug-in has put the cases in its own order.
    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session):
        items = session.items
        if PLAN["lists"]:
            for item in items:
                file = os.path.relpath(str(getattr(item, "path", None) or item.fspath), root_of(self.config))
                self.write("listed", item.nodeid, id=item.nodeid, file=file)
            if self.is_whole:
                self.write("complete")
        if PLAN["seed"] is not None:
            items.sort(key=shuffle_key)
            self.write("shuffled")
        if PLAN["selected"] is not None:
            places = {case["id"]: place for place, case in enumerate(PLAN["selected"])}
            self.config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in places])
            items[:] = sorted((item for item in items if item.nodeid in places), key=lambda item: places[item.nodeid])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, node, ids):
        if PLAN["lists"] and node.gateway.id == "gw0":
            for nodeid in ids:
                self.write("listed", nodeid)

    def pytest_runtest_logstart(self, nodeid):
        self.write("started", nodeid)

    def pytest_runtest_logreport(self, report):
        key = (report.nodeid, getattr(report, "node", None))
        self.reports.setdefault(key, []).append(report)
        # A worker that crashed has a report of no phase.
        if report.when in ("setup", "call") or report.outcome == "rerun":
            return
        reports = self.reports.pop(key)
        failed = [each for each in reports if each.failed]
        retried = [each for each in reports if each.outcome in ("rerun", "retried")]
        if failed:
            self.write("failed", report.nodeid, detail=detail_of(failed[0]))
        elif not any(each.when == "call" and each.passed for each in reports):
            self.write("skipped", report.nodeid)
        elif retried:
            self.write("retried", report.nodeid, detail=detail_of(retried[0]))
        else:
            self.write("passed", report.nodeid)

    def pytest_sessionfinish(self, session):
        # The case may be that of the next pytest in a script.
        if PLAN["selected"] is not None and session.exitstatus == 5:
            session.exitstatus = 0

    def pytest_unconfigure(self):
        self.journal.close()
        running.pop()
        # For a script that calls pytest.main again.
        if HERE not in sys.path:
            sys.path.append(HERE)


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config):
    if PLAN["selected"] is not None and not running and not IS_NESTED:
        # An order holds only in one process, and a failure on the way must not end it.
        options = {"numprocesses": 0, "dist": "no", "distload": False, "maxfail": 0}
        for option, value in dict(options, continue_on_collection_errors=True).items():
            if hasattr(config.option, option):
                setattr(config.option, option, value)
    yield


def pytest_configure(config):
    if not running and not IS_NESTED:
        running.append(config)
        config.pluginmanager.register(Recorder(config), "grinder-recorder")
