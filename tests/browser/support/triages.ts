// A project with a change under review, a target that runs its tests, and the builds that CI records of it.
import { join } from "node:path";
import type { Build } from "../../../web/src/api/builds";
import type { Triage } from "../../../web/src/api/inquiries";
import type { Farm } from "./farm";
import { MARKUP } from "./fixtures";
import { commit, git } from "./repository";

export const FLAKE = `sways ${MARKUP}`;
export const OLD_CASES = ["old_a", "old_b", "old_c", "old_d"];

const escaped = (text: string) => text.replaceAll("<", "&lt;").replaceAll(">", "&gt;");

const FAILURES = {
  pays: `<failure message="expected 2 but was 1"/>`,
  flake: `<failure message="${escaped(`timed out ${MARKUP}`)}"/>`,
  old: `<failure message="no database"/>`,
};

/** The old cases always fail. The others have these elements in them. */
function report(pays: string, flake: string): string {
  const cases = [["pays", pays], [FLAKE, flake], ["ships", ""], ...OLD_CASES.map((name) => [name, FAILURES.old])];
  const elements = cases.map(([name = "", result = ""]) => `<testcase name="${escaped(name)}">${result}</testcase>`);
  return `<testsuite>${elements.join("")}</testsuite>`;
}

/** `pays` fails where the price is wrong, and the flake on every third seed. */
const TESTS = `[ "$(cat price)" = 2 ] || pays='${FAILURES.pays}'
[ $((GRINDER_SEED % 3)) != 0 ] || flake='${FAILURES.flake}'
cat > results.xml <<END
${report("$pays", "$flake")}
END
exit 1`;

export class Project {
  readonly first: string;
  readonly base: string;
  readonly change: string;
  readonly directory: string;
  private builds = 0;

  /** The main branch has the first commit and the base, and pull request 7 has a change that breaks `pays`. */
  constructor(private readonly farm: Farm) {
    this.directory = join(farm.directory, "till");
    this.first = commit(this.directory, "Add the tests", { "tests.sh": TESTS });
    this.base = commit(this.directory, "Take payments", { price: "2" });
    git(this.directory, "checkout", "-q", "--detach");
    this.change = commit(this.directory, "Lower the price", { price: "1" });
    git(this.directory, "update-ref", "refs/pull/7/head", this.change);
    git(this.directory, "checkout", "-q", "main");
  }

  /** `before` is shell code that runs ahead of the tests. */
  async saveTarget(name: string, before = ":", more: object = {}): Promise<void> {
    const command = ["sh", "-c", `${before}; sh tests.sh`];
    const spec = { command, git: this.directory, ref: "main", reports: ["results.xml"], seed: 1 };
    await this.farm.saveTarget(name, { spec, parameters: { SUITE: "all" }, ...more });
  }

  /** A build of the main branch, in which the flake passed or failed. */
  recordMain(flakeFails: boolean, more: object = {}): Promise<Build> {
    const reports = [{ text: report("", flakeFails ? FAILURES.flake : "") }];
    return this.record({ branch: "main", commit: this.base, reports, ...more });
  }

  /** A build of the change, in which everything failed that can. */
  recordChange(more: object = {}): Promise<Build> {
    const reports = [{ text: report(FAILURES.pays, FAILURES.flake) }];
    return this.record({ branch: "cheaper", change: 7, commit: this.change, reports, ...more });
  }

  /** Triages the build with this target, and waits for the answer. */
  async triage(build: Build, target: string, more: object = {}): Promise<Triage> {
    const { id } = await this.farm.call<Triage>("/triages", { build: build.id, base: "main", target, ...more });
    return this.farm.ended(`/triages/${id}`);
  }

  private record(build: object): Promise<Build> {
    return this.farm.call("/builds", { project: "till", build: ++this.builds, machine: "ci-1", ...build });
  }
}
