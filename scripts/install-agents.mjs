// Installs the pinned agent CLIs that the conformance suite runs, apart from the product's dependencies.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL("../test/agents/clis", import.meta.url));
const stampFile = join(folder, "node_modules", ".installed");

// These packages put their program in place with a script, which npm may hold back. No other script runs.
const INSTALL_SCRIPTS = {
  "@anthropic-ai/claude-code": "install.cjs",
  "opencode-ai": "postinstall.mjs",
  node: "installArchSpecificPackage.js",
};

const stamp = createHash("sha256")
  .update(readFileSync(join(folder, "package-lock.json")))
  .update(`${process.platform} ${process.arch}`)
  .digest("hex");

if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp) process.exit();

if (process.argv.includes("--plan")) {
  console.log("Claude Code, Codex, Gemini CLI, OpenCode and Pi, from npm, into test/agents/clis");
} else {
  console.error("Installing the agent CLIs for the conformance suite…");
  const stdio = ["ignore", process.stderr, process.stderr];

  // Pi asks for a newer Node.js than ours, and gets its own, so npm's warning about engines is noise.
  execFileSync("npm", ["ci", "--ignore-scripts", "--loglevel=error"], { cwd: folder, stdio });
  for (const [name, script] of Object.entries(INSTALL_SCRIPTS)) {
    execFileSync(process.execPath, [script], { cwd: join(folder, "node_modules", name), stdio });
  }
  writeFileSync(stampFile, stamp);
}
