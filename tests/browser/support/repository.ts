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

export const git = (directory: string, ...words: string[]) =>
  execFileSync("git", ["-C", directory, ...IDENTITY, ...words], { encoding: "utf8" }).trim();

/** Commits these files to what is checked out, which in a new repository is the branch main. Returns the commit. */
export function commit(directory: string, message: string, files: Record<string, string>): string {
  writeFiles(directory, files);
  if (!existsSync(join(directory, ".git"))) git(directory, "init", "-q", "-b", "main");
  git(directory, "add", ".");
  git(directory, "commit", "-q", "-m", message);
  return git(directory, "rev-parse", "HEAD");
}
