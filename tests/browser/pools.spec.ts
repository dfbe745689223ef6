import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { panel, test } from "./support/fixtures";

/** A Slurm that refuses the jobs of one pool, and keeps the others waiting. */
const SLURM = {
  sbatch: `cat > /dev/null
for word; do case $word in --job-name=*) name=\${word#*=};; esac; done
case $name in *-refused-*) echo "sbatch: error: invalid partition" >&2; exit 1;; esac
echo "$$|PENDING||$name|Priority|" >> "\${0%/*}/jobs"`,
  squeue: `[ ! -e "\${0%/*}/jobs" ] || cat "\${0%/*}/jobs"`,
  scancel: "true",
};

const pool = (name: string) => `[pools.${name}]
engine = "slurm"
labels = ["kind=${name}"]
max_agents = 2
poll = "1s"
`;

test("each pool says what it has asked for, and what is in its way", async ({ farm, page, open }) => {
  for (const [name, script] of Object.entries(SLURM)) {
    writeFileSync(join(farm.directory, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  const config = ["idle", "refused", "waiting"].map(pool).join("");
  await farm.restartCoordinator(config, { PATH: `${farm.directory}:${process.env.PATH ?? ""}` });
  for (const on of ["kind=refused", "kind=waiting"]) await farm.start({ command: ["true"], on, runs: 5 });
  await open("/agents");
  await expect(panel(page, "Pools").locator("tbody tr")).toHaveText([
    /^idle Slurm\s*None now; at most 2\s*kind=idle$/,
    /^refused.*None now.*sbatch: error: invalid partition/,
    /^waiting.*2 asked for; at most 2.*waits: Priority/,
  ]);
  // A pool's label would lead to an empty list of agents, and a farm of pools needs no machine added.
  await expect(panel(page, "Pools").getByRole("link")).toHaveCount(0);
  await expect(page.getByRole("main")).not.toContainText("No agents yet");
});
