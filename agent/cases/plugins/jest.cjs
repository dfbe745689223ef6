// Listens to jest's runner. A reporter on the command line would replace those in the project's configuration.
"use strict";
const Module = require("module");
const { relative } = require("path");
const { arrangedFiles, hide, plan, selectionPattern, write } = require("./journal.cjs");

function listen(runner, fileOf, stopsAtFailure) {
  const open = new Map();
  const ended = new Set();
  const failures = new Map();
  // jest-junit has the same text for the class and the name.
  const caseOf = (path, test) => {
    const name = `${test.ancestorTitles.join(" ")} ${test.title}`;
    return [`${path} ${name}`, { name, id: test.fullName, file: fileOf(path) }];
  };
  const end = (path, test) => {
    const [key, which] = caseOf(path, test);
    open.delete(key);
    ended.add(key);
    if (test.status === "failed") {
      failures.set(key, test.failureMessages[0]);
      write("failed", { ...which, detail: test.failureMessages[0], is_retry: test.invocations > 1 });
    } else if (test.status === "passed" && test.invocations > 1) {
      write("retried", { ...which, detail: failures.get(key), is_retry: true });
    } else {
      write(test.status === "passed" ? "passed" : "skipped", which);
    }
  };
  runner.on("test-case-start", ([path, test]) => {
    if (test.mode === "skip" || test.mode === "todo") return;
    const [key, which] = caseOf(path, test);
    open.set(key, which);
    write("started", which);
  });
  runner.on("test-case-result", ([path, test]) => end(path, test));
  runner.on("test-file-success", ([{ path }, result]) => {
    for (const test of result.testResults) {
      const [key, which] = caseOf(path, test);
      if (plan.lists) write("listed", which);
      if (open.has(key) || !ended.has(key)) end(path, test);
    }
    // With --bail, jest now exits during the cases of other files.
    if (stopsAtFailure && result.numFailingTests > 0) open.forEach((which) => write("abandoned", which));
  });
  runner.on("test-file-failure", ([{ path }, error]) => {
    for (const which of open.values()) {
      if (which.file === fileOf(path)) write("failed", { ...which, detail: String(error.message) });
    }
  });
}

function steer(TestRunner) {
  const { runTests } = TestRunner.prototype;
  TestRunner.prototype.runTests = function (tests, watcher, options, ...rest) {
    const config = { ...this._globalConfig };
    // Before version 27 it has no events.
    if (!this.supportsEventEmitters || !this.on) return runTests.call(this, tests, watcher, options, ...rest);
    const fileOf = (path) => relative(config.rootDir, path);
    listen(this, fileOf, config.bail > 0 && !plan.selected);
    if (plan.selected) config.testNamePattern = selectionPattern();
    if (plan.seed !== null && "randomize" in config) {
      Object.assign(config, { randomize: true, seed: plan.seed });
      write("shuffled");
    }
    this._globalConfig = Object.freeze(config);
    const inOrder = plan.selected && plan.selected.length > 0 ? { ...options, serial: true } : options;
    return runTests.call(
      this,
      arrangedFiles(tests, (test) => fileOf(test.path)),
      watcher,
      inOrder,
      ...rest,
    );
  };
}

module.exports = () => {
  hide();
  const load = Module._load;
  Module._load = function loadAndSteer(request, ...rest) {
    const exported = load.call(this, request, ...rest);
    if (/\/jest-runner\/build\/index\.js$/.test(request) && Module._load === loadAndSteer) {
      Module._load = load;
      steer(exported.default || exported);
    }
    return exported;
  };
};
