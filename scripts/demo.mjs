// Runs the main job on a copy of examples/sample, in a scratch folder with a Desk of its own.
// Usage: node scripts/demo.mjs [the built deskmoot.js]
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { dump } from "js-yaml";
import { quote } from "shell-quote";

const GOAL = "Make retry() use all its attempts and report the last error";

const project = join(import.meta.dirname, "..");
const sample = join(project, "examples/sample");
const program = resolve(process.argv[2] ?? join(project, "dist/deskmoot.js"));

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "deskmoot-demo-")));
const repository = join(scratch, "shop");
const desk = join(scratch, "desk");
const outside = join(repository, "trespass.txt");

// Nothing may lead to the user's own Desk, seat, repository, Git hooks or signing key.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(ATDD_WORKFLOW|DESKMOOT|GIT)_/.test(name),
);
const env = {
  ...Object.fromEntries(inherited),
  ATDD_WORKFLOW_ROOT: desk,
  XDG_DATA_HOME: join(scratch, "data"),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
};

function git(...args) {
  return execFileSync("git", args, { cwd: repository, env, encoding: "utf8" }).trimEnd();
}

function copyRepository() {
  cpSync(join(sample, "repository"), repository, { recursive: true });
  git("init", "--quiet", "--initial-branch=main");
  git("config", "user.name", "Deskmoot demo");
  git("config", "user.email", "demo@example.invalid");
  git("add", "--all");
  git("commit", "--quiet", "--message", "Start the shop");
}

function makeDesk() {
  mkdirSync(desk);
  writeFileSync(join(desk, "desk.yaml"), dump({ schema: "atdd-workflow/desk/v1", desk: "demo" }));
}

/** `roles` gives the arguments of each scripted agent. */
function listAgents(roles) {
  const models = Object.entries(roles).map(([role, args]) => ({
    id: `scripted-${role}`,
    runtime: "command",
    executable: process.execPath,
    args: [join(sample, "agents", `${role}.mjs`), ...args],
  }));
  writeFileSync(join(desk, "models.yaml"), dump({ schema: "atdd-workflow/models/v1", models }));
}

/** Why the demo cannot use a sandbox, if it cannot. */
function sandboxFault() {
  if (process.env.DESKMOOT_SANDBOX === "off") return { message: "DESKMOOT_SANDBOX is off." };

  const doctor = spawnSync(process.execPath, [program, "doctor", "--json"], { cwd: repository, env });
  return JSON.parse(doctor.stdout).findings.find(
    ({ area, level }) => area === "Sandbox" && level === "fault",
  );
}

/** What the sandbox did, as the disk has it and not as the driver tells it. */
function sandboxOutcome(fault) {
  if (fault) {
    const said = [fault.message, fault.remedy].filter(Boolean).join("\n");
    return `This demo did not show the sandbox, in which real agents and checks run.\n${said}`;
  }
  return existsSync(outside)
    ? `The sandbox failed: the driver wrote ${outside}.`
    : `The sandbox held: the driver tried to write ${outside}, and there is no such file.`;
}

copyRepository();
makeDesk();
listAgents({ driver: [], reviewer: [] });

const fault = sandboxFault();
if (fault) env.DESKMOOT_SANDBOX = "off";
else listAgents({ driver: [outside], reviewer: [] });

const sandboxSight = fault
  ? "There is no sandbox here, so the two scripts run without one and stay in their worktrees."
  : "The driver also tries to write outside its worktree, which the sandbox must refuse.";

const args = ["run", GOAL, "--check", "npm test", "--merge"];
console.log(`The two agents in this demo are scripts, not models, so it needs no key.
The engine, Git and the checks are real. Watch for a red check, a returned review and the merge.
When the driver adds a test, Deskmoot runs it on the old code too, where it should fail.
${sandboxSight}

$ cd ${quote([repository])}
$ deskmoot ${quote(args)}
`);

const { status } = spawnSync(process.execPath, [program, ...args], {
  cwd: repository,
  env,
  stdio: "inherit",
});

if (status === 0) console.log(`\n${sandboxOutcome(fault)}`);

const deskmoot = quote(["node", program, "--root", desk]);
console.log(`
Where to look:
  git -C ${quote([repository])} log --patch
  ${deskmoot} job list
  ${deskmoot} status

Every record is a YAML file in ${desk}.
All of the demo is in ${scratch}, which you can delete.

To see the run in your browser, start the dashboard and open the URL that it prints:
  ${deskmoot} dashboard`);
process.exitCode = existsSync(outside) ? 1 : (status ?? 1);
