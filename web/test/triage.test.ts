import { expect, test } from "@playwright/test";
import type { Build } from "../src/api/builds";
import type { Target } from "../src/api/types";
import { partsToChooseFrom, triageRequest, triageValues } from "../src/logic/triage";

function part(id: number, failed: number, labels: string[], problems: string[] = []): Build["parts"][number] {
  const counts = { passed: 1, failed, skipped: 0, retried: 0 };
  return { id, shard: null, url: null, machine: "ci", labels, counts, problems };
}

const BUILD = { id: 9, project: "shop", main: false, commit: "abc", parts: [part(1, 1, [])] } as Build;

function target(name: string, ref: string, parameters: Record<string, string> = {}): Target {
  const form = Object.entries(parameters).map(([key, value]) => ({ name: key, default: value }));
  return { name, spec: { ref }, form } as unknown as Target;
}

test("a part is chosen only among those that went wrong, and only if their labels differ", () => {
  const choices = (...parts: Build["parts"]) => partsToChooseFrom({ parts }).map(({ id }) => id);
  expect(choices(part(1, 2, ["a", "b"]), part(2, 1, ["b", "a"]), part(3, 0, ["c"]))).toEqual([]);
  expect(choices(part(1, 2, ["a"]), part(2, 0, ["b"]), part(3, 0, ["c"], ["it bailed out"]))).toEqual([1, 3]);
});

test("the form starts from the target that is named as the project, and from that target's ref", () => {
  const targets = [target("docs", "{{BRANCH}}"), target("shop", "develop")];
  expect(triageValues(BUILD, targets, {})).toEqual({ target: "shop", base: "develop", for: "" });
  expect(triageValues(BUILD, targets, { target: "docs" }).base).toBe("origin/main");
});

test("a target's parameter may have the name of another box", () => {
  const shop = target("shop", "main", { base: "alpine", for: "" });
  const values = { ...triageValues(BUILD, [shop], {}), for: "5m" };
  expect(triageRequest(BUILD, shop, values)).toEqual({
    build: 9,
    target: "shop",
    base: "main",
    for: "5m",
    parameters: { base: "alpine" },
  });
});
