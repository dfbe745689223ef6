// What the plug-ins for JavaScript's runners share.
"use strict";
const { createHash } = require("crypto");
const { openSync, readFileSync, writeSync } = require("fs");
const { join } = require("path");

// These are taken now, since mocha's tests run in this process and may replace them.
const { stringify } = JSON;
const plan = JSON.parse(readFileSync(join(__dirname, "..", "plan.json"), "utf8"));
const loneSurrogate = /[\ud800-\udbff](?![\udc00-\udfff])|(?<![\ud800-\udbff])[\udc00-\udfff]/g;
let journal;

function write(event, fields) {
  if (journal === undefined) journal = openSync(join(__dirname, "..", "journal"), "a");
  const tidy = (key, value) => (typeof value === "string" ? value.slice(0, 32768).replace(loneSurrogate, "?") : value);
  writeSync(journal, stringify({ event, ...fields }, tidy) + "\n");
}

// A runner that a test starts must not find these plug-ins.
function hide() {
  const option = `--require ${stringify(join(__dirname, "preload.cjs"))}`;
  const rest = (process.env.NODE_OPTIONS || "").replace(` ${option}`, "").replace(option, "");
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

function sortedBy(items, keyOf) {
  const keyed = items.map((item) => [keyOf(item), item]);
  return keyed.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0)).map(([, item]) => item);
}

// The order of two items does not depend on which others there are.
function shuffled(items, nameOf) {
  return sortedBy(items, (item) =>
    createHash("sha256")
      .update(`${plan.seed} ${nameOf(item)}`)
      .digest("hex"),
  );
}

// The test files to run, in order.
function arrangedFiles(files, pathOf) {
  if (plan.selected && plan.selected.length > 0) {
    const places = new Map(plan.selected.map((test, place) => [test.file, place]));
    return sortedBy(
      files.filter((file) => places.has(pathOf(file))),
      (file) => places.get(pathOf(file)),
    );
  }
  return plan.seed === null ? files : shuffled(files, pathOf);
}

// For the selected cases' full titles. Some versions of vitest put a blank before them.
function selectionPattern() {
  const titles = plan.selected.map((test) => test.id.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&"));
  return titles.length > 0 ? `^ ?(?:${titles.join("|")})$` : "(?!)";
}

const isNested = plan.signs_of_nesting.some((name) => name in process.env);
module.exports = { arrangedFiles, hide, isNested, plan, selectionPattern, shuffled, sortedBy, write };
