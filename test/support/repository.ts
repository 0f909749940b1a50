import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

// Maintenance is one more process for each commit, and a newer Git leaves it running in the background.
const SETTINGS = "[user]\n\tname = Test\n\temail = test@example.invalid\n[maintenance]\n\tauto = false\n";

/** Writes each file under `folder`. `null` removes one, and text that starts with `#!` is executable. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = resolve(folder, name);
    if (content === null) {
      rmSync(path, { recursive: true });
      continue;
    }
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
}

/** The checkout or worktree at `path`. */
export function checkoutAt(path, env) {
  const git = (...args) =>
    execFileSync("git", args, { cwd: path, env, encoding: "utf8", stdio: "pipe" }).trimEnd();

  return {
    path,
    git,
    read: (name) => readFileSync(resolve(path, name), "utf8"),
    exists: (name) => existsSync(resolve(path, name)),
    write: (files) => writeFiles(path, files),
    /** Writes the files, commits every change and gives the commit's id. */
    commit(files, message = "Change files") {
      writeFiles(path, files);
      git("add", "--all");
      git("commit", "--quiet", "--allow-empty", "--message", message);
      return git("rev-parse", "HEAD");
    },
  };
}

/** A repository on `main` with an identity of its own. With `files` of `null` it has no commit. */
export function createRepository(path, env, files) {
  mkdirSync(path, { recursive: true });
  const repository = checkoutAt(path, env);
  repository.git("init", "--quiet", "--initial-branch=main");
  appendFileSync(resolve(path, ".git/config"), SETTINGS);
  if (files !== null) repository.commit(files, "Start");
  return repository;
}
