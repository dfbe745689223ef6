import { expect, test } from "@playwright/test";
import type { Spec } from "../src/api/types";
import { describeCandidate } from "../src/logic/search";

test("a narrowing's values are read as lines, and only commits are shortened", () => {
  const describe = (search: Spec["search"], value: string) => describeCandidate({ search } as Spec, value);
  const lines = ["0", "1", "0+7", "1+7", "19+30+34"].map((value) => describe({ kind: "narrow" }, value));
  expect(lines).toEqual(["no lines", "line 1", "line 7", "lines 1, 7", "lines 1–19, 30, 34"]);
  const hash = "ab".repeat(20);
  expect(describe({ kind: "bisect", bad: "main" }, hash)).toBe("abababababab");
  expect(describe({ kind: "bisect" }, hash)).toBe(hash);
});
