import { expect, test } from "@playwright/test";
import { describeChanges } from "../src/logic/changes";

test("objects are compared key by key, and bookkeeping is left out", () => {
  const tkg = { from: "TKG master", pin: "11" };
  const changes = describeChanges([
    { field: "env", from: { SAME: "1", GONE: "2" }, to: { SAME: "1", constructor: "" } },
    { field: "sources", from: { TKG: tkg, JDK: tkg }, to: { TKG: { ...tkg, pin: "22" }, JDK: tkg } },
    { field: "search", from: null, to: { range: [0, 9] } },
    { field: "setup_family", from: "a", to: "b" },
    { field: "timeout", from: 60, to: 120 },
  ]);
  expect(changes.map(Object.values)).toEqual([
    ["env.GONE", "2", "unset"],
    ["env.constructor", "unset", "''"],
    ["sources.TKG", "TKG master at 11", "TKG master at 22"],
    ["search.range", "unset", "0, 9"],
    ["timeout", "1 min", "2 min"],
  ]);
});
