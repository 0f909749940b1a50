// All that `npm test` does, or with --quick a part of it. Other arguments go to Vitest, and choose among the test files.
import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { countTests } from "./count-tests.mjs";

const root = join(import.meta.dirname, "..");
const tool = (name) => join(root, "node_modules/.bin", name);

const isQuick = process.argv.includes("--quick");
const vitestArguments = process.argv.slice(2).filter((word) => word !== "--quick");

/** The unit tests and the main stories, which need only Node.js and Git. */
const QUICK_TESTS = [`${join(root, "src")}/`, "transcripts.test.ts"];

const SOURCE_CHECKS = {
  lint: [tool("biome"), "check", "--error-on-warnings"],
  types: [tool("tsgo"), "--noEmit", "--noUncheckedSideEffectImports", "false"],
  layers: [process.execPath, "scripts/check-layers.mjs"],
  ...(!isQuick && { "unused code": [tool("knip"), "--no-progress"] }),
};

const total = { passed: 0, failed: 0 };

/** With `live`, the output goes straight to ours. Otherwise it is kept, so that steps can run side by side. */
function run([program, ...args], { live = false } = {}) {
  const child = spawn(program, args, { cwd: root, stdio: live ? "inherit" : ["ignore", "pipe", "pipe"] });
  const chunks = [];
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => chunks.push(chunk));

  return new Promise((resolve) => {
    child.on("error", (error) => resolve({ ok: false, output: error.message }));
    child.on("close", (status) => resolve({ ok: status === 0, output: Buffer.concat(chunks).toString() }));
  });
}

async function step(name, argv) {
  const { ok, output } = await run(argv);
  console.log(ok ? `✓ ${name}` : `✗ ${name}\n${output}`);
  if (!ok) total.failed++;
  return ok;
}

async function checkSource([name, argv]) {
  if (await step(name, argv)) total.passed++;
}

async function runTests(filters) {
  const folder = mkdtempSync(join(tmpdir(), "deskmoot-report-"));
  const file = join(folder, "report.json");
  const reporters = ["--reporter=default", "--reporter=json", `--outputFile.json=${file}`];

  const { ok } = await run([tool("vitest"), "run", ...reporters, ...filters], { live: true });
  const { passed, failed } = countTests(existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {}, ok);
  total.passed += passed;
  total.failed += failed;
  rmSync(folder, { recursive: true });
}

const script = (name, ...args) => [process.execPath, `scripts/${name}.mjs`, ...args];

/** Each installer says what it would install, if anything. */
async function announce(installers) {
  const plans = await Promise.all(installers.map((name) => run(script(name, "--plan"))));
  const lines = plans.flatMap(({ output }) => output.split("\n").filter(Boolean));
  if (lines.length > 0) console.log(["About to install:", ...lines].join("\n  "));
}

async function installTools() {
  const agents = step("agent CLIs installed", script("install-agents"));
  await step("programs installed", script("install-programs"));
  await step("Python tools installed", script("install-python"));
  await agents;
}

console.log("The locked npm packages go into node_modules, unless they are there.");
if (!isQuick) await announce(["install-agents", "install-programs", "install-python"]);
const toolsInstalled = isQuick || installTools();
const canTest = await step("dependencies installed", script("install"));
// The linter walks the tools' folders too, and fails if an installer removes one under it.
await toolsInstalled;
if (canTest) await Promise.all(Object.entries(SOURCE_CHECKS).map(checkSource));
if (canTest) await runTests(isQuick ? [...QUICK_TESTS, ...vitestArguments] : vitestArguments);

console.log(`${total.passed} passed, ${total.failed} failed`);
process.exitCode = total.failed === 0 ? 0 : 1;
