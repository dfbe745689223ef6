// Writes the four files that the coordinator embeds: index.html, app.js, app.css and icon.svg.
import { copyFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const [, , target] = process.argv;
if (!target) {
  console.error("usage: node build.mjs OUTDIR");
  process.exit(2);
}
const web = dirname(fileURLToPath(import.meta.url));
const outdir = resolve(target);

await build({
  absWorkingDir: web,
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/index.css", out: "app" },
  ],
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome105", "firefox110", "safari16"],
  banner: { js: "/*! Includes Preact: MIT licence, copyright (c) 2015-present Jason Miller */" },
});
for (const name of ["index.html", "icon.svg"]) {
  await copyFile(join(web, "static", name), join(outdir, name));
}
