import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

/**
 * The machine's own Chromium. Playwright's is never downloaded. The headless shell comes first: it draws pages in the
 * same way, but does not build a browser's window and toolbar for each test.
 */
function findChromium(): string {
  const directories = (process.env.PATH ?? "").split(delimiter);
  const paths = ["chromium-headless-shell", "chromium"].flatMap((name) =>
    directories.map((place) => join(place, name)),
  );
  return process.env.CHROMIUM ?? paths.find((path) => existsSync(path)) ?? "chromium";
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
