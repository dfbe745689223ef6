// Listens to mocha's runner, beside whatever reporter the project has.
"use strict";
const { existsSync } = require("fs");
const { join } = require("path");
const { hide, plan, shuffled, sortedBy, write } = require("./journal.cjs");

// As its xunit reporter names it. In parallel mode the full title is all that is known of its suites.
function caseOf(test) {
  const id = test.fullTitle();
  return { class: id.slice(0, -test.title.length - 1) || "Mocha Tests", name: test.title, id };
}

function list(suite) {
  suite.tests.forEach((test) => write("listed", caseOf(test)));
  suite.suites.forEach(list);
}

function shuffle(suite) {
  suite.tests = shuffled(suite.tests, (test) => test.fullTitle());
  suite.suites = shuffled(suite.suites, (inner) => inner.fullTitle());
  suite.suites.forEach(shuffle);
}

// Returns the place of the suite's last selected case, or -1.
function select(suite, places) {
  const placeOf = (test) => places.get(test.fullTitle());
  const lastPlaces = new Map(suite.suites.map((inner) => [inner, select(inner, places)]));
  suite.tests = sortedBy(
    suite.tests.filter((test) => places.has(test.fullTitle())),
    placeOf,
  );
  suite.suites = sortedBy(
    suite.suites.filter((inner) => lastPlaces.get(inner) >= 0),
    (inner) => lastPlaces.get(inner),
  );
  return [...suite.tests.map(placeOf), ...lastPlaces.values()].reduce((a, b) => Math.max(a, b), -1);
}

function listen(runner) {
  const detailOf = (error) => String((error && (error.stack || error.message)) || error);
  let open = null;
  let firstFailure;
  const end = (event, test, detail) => {
    write(event, { ...caseOf(test), detail });
    open = firstFailure = null;
  };
  runner.on("test", (test) => write("started", caseOf((open = test))));
  runner.on("retry", (test, error) => (firstFailure = firstFailure || detailOf(error)));
  runner.on("pass", (test) => end(firstFailure ? "retried" : "passed", test, firstFailure));
  runner.on("pending", (test) => end("skipped", test));
  // A hook that fails before a case is that case's failure.
  runner.on("fail", (test, error) => end("failed", open && test.type === "hook" ? open : test, detailOf(error)));
}

module.exports = (home) => {
  const entry = ["mocha.cjs", "mocha.js"].map((name) => join(home, "lib", name)).find(existsSync);
  const Mocha = entry && require(entry);
  if (!Mocha || !Mocha.prototype) return;
  if (plan.selected) process.argv.push("--no-parallel", "--no-bail");
  // Not before now, since mocha may start itself again with options for Node.
  const { loadFilesAsync, run } = Mocha.prototype;
  Mocha.prototype.loadFilesAsync = function (...words) {
    hide();
    return loadFilesAsync.apply(this, words);
  };
  Mocha.prototype.run = function (...words) {
    hide();
    // A test may make a Mocha of its own.
    Mocha.prototype.run = run;
    if (plan.lists) list(this.suite);
    if (plan.seed !== null && !this.options.parallel) {
      shuffle(this.suite);
      write("shuffled");
    }
    if (plan.selected) select(this.suite, new Map(plan.selected.map((test, place) => [test.id, place])));
    const runner = run.apply(this, words);
    listen(runner);
    return runner;
  };
};
