import type { Farm } from "./farm";

const FAILURE = `<failure message="expected:&lt;2&gt; but was:&lt;b&gt;1&lt;/b&gt;">\tat OrderTest.pays(OrderTest.java:41)</failure>`;

function report(fails: boolean): string {
  const cases = ["pays", "ships", "refunds"].map(
    (name) => `<testcase classname="OrderTest" name="${name}">${fails && name === "pays" ? FAILURE : ""}</testcase>`,
  );
  return `<testsuite>${cases.join("")}</testsuite>`;
}

/** Fourteen builds of the project shop, in which OrderTest.pays fails on s390x. The last is of change 812. */
export async function recordBuilds(farm: Farm): Promise<void> {
  for (let build = 1; build <= 14; build++) {
    const isBigEndian = build % 2 === 0;
    await farm.call("/builds", {
      project: "shop",
      build,
      commit: build.toString(16).repeat(40),
      ...(build === 14 ? { branch: "faster-pay", change: 812 } : { branch: "main" }),
      url: `https://ci.example.org/job/shop/${build}/`,
      machine: `node-${build % 4}`,
      labels: [isBigEndian ? "s390x" : "x86"],
      reports: [{ text: report(isBigEndian) }],
    });
  }
}
