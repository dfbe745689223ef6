// A farm with something of everything on it: the pages that are checked for accessibility, and photographed.
import type { Hunt } from "../../../web/src/api/inquiries";
import type { Grind } from "../../../web/src/api/types";
import { recordBuilds } from "./builds";
import type { Farm } from "./farm";
import { shell } from "./fixtures";
import { Project } from "./triages";

const MACHINES = {
  "ub16-390-1": ["ub16", "s390x", "z14"],
  "ub18-390-1": ["ub18", "s390x", "z15"],
  "ub18-390-2": ["ub18", "s390x", "z14"],
  "ub18-ppcle-1": ["ub18", "ppc64le", "power9"],
  "ub18-x86-1": ["ub18", "x86", "epyc"],
};

const JSR166 = String.raw`printf 'Running test jdk_custom_0 ...\n\033[32mPASSED\033[0m testConstructor\n'
result=ok
if [ $GRINDER_AGENT = ub18-390-1 ] && [ $((GRINDER_SEED % 5)) -ge $((1 + NO_Z15)) ]; then
  result='not ok'
  printf '\033[1;31mFAILED\033[0m testAccumulateAndGetMT\n'
  echo "junit.framework.AssertionFailedError: expected:<4.999995E11> but was:<4.$GRINDER_SEED>"
  printf '\tat DoubleAccumulatorTest.testAccumulateAndGetMT(DoubleAccumulatorTest.java:164)\n'
fi
printf '1..2\nok 1 - testConstructor\n%s 2 - testAccumulateAndGetMT\n' "$result" > "$GRINDER_OUT/results.tap"
echo Finished`;

const NIGHTLY = {
  description: "One suite of the nightly build, on the platform of your choice.",
  spec: { command: shell("echo running $SUITE on $JDK_VERSION"), runs: 20 },
  parameters: { SUITE: "jdk_concurrent", JDK_VERSION: "11" },
};

/** Gives the path of each page, by name. */
export async function stockFarm(farm: Farm): Promise<Record<string, string>> {
  await farm.startAgents(MACHINES);
  await farm.saveTarget("nightly", NIGHTLY);
  const test = { name: "JSR166TestCase", command: shell(JSR166), seed: 7 };
  const flaky = await farm.grind({ ...test, runs: 30, spread: "each", on: "!ub18-390-2" });
  const variants = await farm.grind({
    ...test,
    runs: 10,
    spread: "each",
    on: "s390x",
    variants: [{ name: "no-z15", env: { NO_Z15: "2" } }],
  });
  const bisection = await farm.grind({
    name: "lastOptIndex",
    command: shell("[ $GRINDER_VALUE -lt 11 ]"),
    search: { kind: "bisect", range: [0, 20] },
    on: "z15",
  });
  const profiled = await farm.grind({
    name: "count-loop",
    command: shell("i=0; while [ $i -lt $((GRINDER_RUN * 20)) ]; do i=$((i + 1)); done"),
    tool: "callgrind",
    runs: 2,
    on: "x86",
  });
  await farm.grind({ name: "net/reconnect_test", command: shell("[ $((GRINDER_RUN % 8)) != 0 ]"), runs: 24 });
  await farm.grind({ target: "nightly" });
  const running = await farm.start({
    name: "gc/stress_test",
    command: shell(`[ $GRINDER_RUN -lt 8 ] || { echo heap is 2 GiB; ${farm.gate}; }`),
    runs: 20,
    on: "power9",
  });
  await farm.start({ name: "JSR166TestCase", command: ["true"], on: "aarch64", queue: true });

  await recordBuilds(farm);

  const hunt = await farm.call<Hunt>("/hunts", { ...test, on: "s390x", chaos: ["time-zone"], runs: 150 });
  await farm.ended(`/hunts/${hunt.id}`);
  const project = new Project(farm);
  await project.saveTarget("till");
  const redBuild = await project.recordChange();
  const triage = await project.triage(redBuild, "till", { on: "!power9" });

  const pathOf = ({ id }: Grind) => `/grinds/${id}`;
  return {
    home: "/",
    new: "/grinds/new?command=make+check&source=upload&on=s390x&vs=no-jit&vs_jit=-Xint",
    grind: pathOf(flaky),
    case: `${pathOf(flaky)}?case=testAccumulateAndGetMT`,
    variants: pathOf(variants),
    bisection: pathOf(bisection),
    profile: pathOf(profiled),
    running: pathOf(running),
    "live-run": `${pathOf(running)}/runs/8`,
    run: `${pathOf(flaky)}/runs/${flaky.first_failure ?? 1}`,
    rerun: `${pathOf(flaky)}/rerun?on=ub16&vs=no-z15&vs_jit=-Xjit:disableZ15`,
    verify: `${pathOf(flaky)}/verify`,
    search: `${pathOf(flaky)}/search?among=range&range=0..200`,
    hunt: `/hunts/${hunt.id}`,
    tests: "/history",
    history: "/history?name=JSR166TestCase",
    builds: "/builds?project=shop",
    "ci-build": "/builds/14",
    "triage-form": `/builds/${redBuild.id}/triage`,
    triage: `/triages/${triage.id}`,
    "case-history": "/history?project=shop&case=pays",
    agents: "/agents",
    agent: "/agents/ub18-ppcle-1",
    tokens: "/tokens",
    targets: "/targets",
    target: "/job/nightly/parambuild/?JDK_VERSION=17&PARALLEL=None",
    "edit-target": "/targets/nightly/edit",
    "not-found": "/nowhere",
  };
}
