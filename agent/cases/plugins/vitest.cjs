// Joins vitest's reporters as they start. One on the command line would replace those in the project's configuration.
"use strict";
const Module = require("module");
const { existsSync } = require("fs");
const { join, relative } = require("path");
const { pathToFileURL } = require("url");
const { arrangedFiles, hide, plan, selectionPattern, write } = require("./journal.cjs");

function reporterFor(vitest) {
  const ended = new Set();
  const caseOf = (test) => {
    const titles = [test.name];
    for (let suite = test.suite; suite && !suite.filepath; suite = suite.suite) {
      if (suite.name) titles.unshift(suite.name);
    }
    const file = relative(vitest.config.root, test.file.filepath);
    return { class: file, name: titles.join(" > "), id: titles.join(" "), file };
  };
  const note = (test, result) => {
    if (ended.has(test.id)) return;
    if (result.state === "run") return write("started", caseOf(test));
    ended.add(test.id);
    const error = (result.errors || [])[0];
    const passed = result.retryCount > 0 ? "retried" : "passed";
    const event = result.state === "pass" ? passed : result.state === "fail" ? "failed" : "skipped";
    write(event, { ...caseOf(test), detail: error && String(error.stack || error.message) });
  };
  const sumUp = (task) => {
    if (task.tasks) return task.tasks.forEach(sumUp);
    if (plan.lists) write("listed", caseOf(task));
    if (task.result && task.result.state === "run") write("abandoned", caseOf(task));
    else if (task.result || task.mode !== "run") note(task, task.result || {});
  };
  let hasEnded = false;
  const onEnd = () => {
    if (!hasEnded) vitest.state.getFiles().forEach(sumUp);
    hasEnded = true;
  };
  return {
    onTaskUpdate(updates) {
      for (const [id, result] of updates) {
        const task = vitest.state.idMap.get(id);
        if (task && !task.tasks && result) note(task, result);
      }
    },
    onFinished: onEnd,
    onTestRunEnd: onEnd,
  };
}

function steer(vitest) {
  vitest.reporters.push(reporterFor(vitest));
  if (!plan.selected && plan.seed === null) return;
  const pathOf = (file) => relative(vitest.config.root, file.moduleId || file[1]);
  vitest.config.sequence.sequencer = class extends vitest.config.sequence.sequencer {
    async sort(files) {
      return arrangedFiles(files, pathOf);
    }
  };
  if (plan.selected) vitest.config.testNamePattern = new RegExp(selectionPattern());
  if (plan.seed !== null && vitest.config.sequence.shuffle) write("shuffled");
}

async function joinReporters(home) {
  const entry = join(home, "dist", "reporters.js");
  if (!existsSync(entry)) return;
  const steered = new WeakSet();
  for (const Reporter of Object.values(await import(pathToFileURL(entry)))) {
    const onInit = Reporter && Reporter.prototype && Reporter.prototype.onInit;
    if (!onInit) continue;
    Reporter.prototype.onInit = function (vitest, ...rest) {
      if (!steered.has(vitest)) steer(vitest);
      steered.add(vitest);
      return onInit.call(this, vitest, ...rest);
    };
  }
}

module.exports = (home) => {
  hide();
  if (plan.seed !== null) process.argv.push("--sequence.shuffle.tests", `--sequence.seed=${plan.seed}`);
  if (plan.selected && plan.selected.length > 1) process.argv.push("--no-file-parallelism");
  const { runMain } = Module;
  Module.runMain = (...words) => {
    const start = () => runMain(...words);
    joinReporters(home).then(start, start);
  };
};
