import { expect } from "@playwright/test";
import { panel, test } from "./support/fixtures";

test.use({ ignoreHTTPSErrors: true });

test("under TLS, the command for a replay names the certificate", async ({ farm, page, open }) => {
  await farm.startAgents({ one: [] });
  await farm.grind({ command: ["false"], runs: 1 });
  await farm.stopAgent("one");
  await farm.restartWithTls();

  await open("/grinds/1/runs/1");
  await expect(panel(page, "Summary")).toContainText(`grinder replay 1 1 --server ${farm.url} --ca-file cert.pem`);
  await expect(panel(page, "Summary")).toContainText("leave out --ca-file if the machine already trusts it");
});
