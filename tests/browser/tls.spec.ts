import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { panel, test } from "./support/fixtures";

test.use({ ignoreHTTPSErrors: true });

test("under TLS, the command for a replay names the certificate", async ({ farm, page, open }) => {
  await farm.startAgents({ one: [] });
  await farm.grind({ command: ["false"], runs: 1 });
  await farm.stopAgent("one");
  await farm.killCoordinator();
  const [cert, key] = [join(farm.directory, "cert.pem"), join(farm.directory, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost".split(" ");
  execFileSync("openssl", [...request, "-out", cert, "-keyout", key], { stdio: "pipe" });
  await farm.startCoordinator(`tls_cert = "${cert}"\ntls_key = "${key}"`);

  await open("/grinds/1/runs/1");
  await expect(panel(page, "Summary")).toContainText(`grinder replay 1 1 --server ${farm.url} --ca-file cert.pem`);
  await expect(panel(page, "Summary")).toContainText("leave out --ca-file if the machine already trusts it");
});
