import { expect, test } from "@playwright/test";
import { clustersOf } from "../src/logic/cases";

/** As the coordinator lists them: each names the first 20 of the others. */
function failingTogether(prefix: string, size: number) {
  const names = Array.from({ length: size }, (_, index) => `${prefix}${index}`);
  return names.map((name) => ({
    name,
    together: { count: size - 1, names: names.filter((other) => other !== name).slice(0, 20) },
  }));
}

test("neighbouring clusters stay apart, and one that a page cuts stays whole", () => {
  const loners = ["x", "y"].map((name) => ({ name, together: null }));
  const page = [
    ...failingTogether("a", 30).slice(27),
    ...failingTogether("b", 2),
    ...failingTogether("c", 2),
    ...loners,
  ];
  expect(clustersOf(page).map(({ cases, size, elsewhere }) => [cases.length, size, elsewhere[0]])).toEqual([
    [3, 30, "a0"],
    [2, 2, undefined],
    [2, 2, undefined],
    [1, 1, undefined],
    [1, 1, undefined],
  ]);
});
