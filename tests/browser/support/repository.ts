import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];

export function writeFiles(directory: string, files: Record<string, string>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
}

/** Commits these files to the branch main, making the repository if need be. Returns the commit. */
export function commit(directory: string, message: string, files: Record<string, string>): string {
  const git = (...words: string[]) =>
    execFileSync("git", ["-C", directory, ...IDENTITY, ...words], { encoding: "utf8" }).trim();
  writeFiles(directory, files);
  if (!existsSync(join(directory, ".git"))) git("init", "-q", "-b", "main");
  git("add", ".");
  git("commit", "-q", "-m", message);
  return git("rev-parse", "HEAD");
}
