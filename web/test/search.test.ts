import { expect, test } from "@playwright/test";
import type { Spec } from "../src/api/types";
import { ranOn } from "../src/logic/grind";
import { describeCandidate } from "../src/logic/search";
import { sift } from "../src/logic/sift";

test("a narrowing's values are read as lines, and only commits are shortened", () => {
  const describe = (search: Spec["search"], value: string) => describeCandidate({ search } as Spec, value);
  const lines = ["0", "1", "0+7", "1+7", "19+30+34"].map((value) => describe({ kind: "narrow" }, value));
  expect(lines).toEqual(["no lines", "line 1", "line 7", "lines 1, 7", "lines 1–19, 30, 34"]);
  const hash = "ab".repeat(20);
  expect(describe({ kind: "bisect", bad: "main" }, hash)).toBe("abababababab");
  expect(describe({ kind: "bisect" }, hash)).toBe(hash);
});

test("a grind belongs to every day on which it ran", () => {
  const days = ["2030-01-01", "2030-01-02", "2030-01-03", "2030-01-04"];
  const daysOf = (started_at: string | null, ended_at: string | null) =>
    days.filter((day) => ranOn({ started_at, ended_at }, day));
  expect(daysOf("2030-01-02T23:59:00Z", "2030-01-03T00:01:00Z")).toEqual(days.slice(1, 3));
  expect(daysOf("2030-01-03T10:00:00Z", null)).toEqual(days.slice(2));
  expect(daysOf(null, null)).toEqual([]);
});

test("sifting stops when it has enough, at the end, or after ten requests", async () => {
  const loadPage = (cursor = "1") =>
    Promise.resolve({ items: [Number(cursor)], next_cursor: cursor === "15" ? null : String(Number(cursor) + 1) });
  expect(await sift(loadPage, (item) => item % 2 === 0, 2)).toEqual({ items: [2, 4], next_cursor: "5" });
  expect(await sift(loadPage, (item) => item === 13, 2)).toEqual({ items: [], next_cursor: "11" });
  expect(await sift(loadPage, (item) => item === 13, 2, "11")).toEqual({ items: [13], next_cursor: null });
});
