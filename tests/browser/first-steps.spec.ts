import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { link, panel, test } from "./support/fixtures";

// The certificate signs itself. The agent still checks it.
test.use({ ignoreHTTPSErrors: true });

test("the first steps say what to replace, and work under TLS", async ({ farm, page, open }) => {
  const steps = panel(page, "No grinds yet");
  await open("/");
  await expect(steps).toContainText(/Replace my-label.*replace 127\.0\.0\.1.*Replace my-build.*\.\/my-test/);
  await expect(steps).not.toContainText("--ca-file");
  await expect(link(steps, "the form")).toHaveAttribute("href", "/grinds/new");
  await page.goto("about:blank");

  writeFileSync(join(farm.directory, "agent.token"), farm.token("agent"), { mode: 0o600 });
  await farm.restartWithTls();

  await open("/");
  await expect(steps).toContainText("Replace cert.pem");
  await expect(steps).toContainText(`grinder run --server ${farm.url} --ca-file cert.pem --token-file admin.token`);
  farm.startAgentAsTyped(await steps.getByText(/^grinder-agent /).innerText());
  await expect(panel(page, "Fleet")).toContainText("Online 1");
});
