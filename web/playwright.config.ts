import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

/** The machine's own Chromium. Playwright's is never downloaded. */
function findChromium(): string {
  const directories = (process.env.PATH ?? "").split(delimiter);
  const onPath = directories.map((directory) => join(directory, "chromium")).find((path) => existsSync(path));
  return process.env.CHROMIUM ?? onPath ?? "chromium";
}

export default defineConfig({
  // Each test starts a coordinator and agents of its own, and a browser takes about a core.
  workers: Math.min(availableParallelism(), 4),
  fullyParallel: true,
  forbidOnly: true,
  reporter: "list",
  // This only ends a test that hangs. On a busy machine, a sound one can take over a minute.
  timeout: 270_000,
  expect: { timeout: 30_000 },
  projects: [
    { name: "unit", testDir: "test" },
    {
      name: "browser",
      testDir: "../tests/browser",
      use: {
        permissions: ["clipboard-read", "clipboard-write"],
        screenshot: "only-on-failure",
        launchOptions: { executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] },
      },
    },
  ],
});
