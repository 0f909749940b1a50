// Makes a Desk by real runs of the built CLI, and keeps it as test/fixtures/desk-<version>.
// Usage: npm run keep-desk [-- --replace]
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { homedir, hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { version } from "../package.json";
import { writeFiles } from "../test/support/repository.ts";
import { createWorld } from "../test/support/world.ts";

const project = join(import.meta.dirname, "..");
const target = join(project, "test/fixtures", `desk-${version}`);
const { replace } = parseArgs({ options: { replace: { type: "boolean" } } }).values;
if (existsSync(target) && !replace) {
  throw new Error(`${target} is kept already. Use --replace only while ${version} is not released.`);
}

const MACHINE_FILES = /^(\.git|\.deskmoot|\.atdd-flow\/pi-(inbox|runtime))\//;

const SHOP = {
  "check.sh": 'for each in test/*.sh; do sh "$each" || exit 1; done\n',
  "limit.txt": "10\n",
  "test/limit.sh": "grep -q 10 limit.txt\n",
};

/** Does what the goal in its prompt calls for. */
const AGENT = `prompt=$(cat)
case "$DESKMOOT_ACTION $DESKMOOT_JOB" in
  *.plan*) printf '## Plan\\n1. Round in one place.\\n## Questions\\n- Up or down?\\n'; exit ;;
  *.rank*) echo '{"decision": "approved", "summary": "A is plainer.", "ranking": ["A", "B"]}'; exit ;;
  implement*) ;;
  *) echo '{"decision": "approved", "summary": "The limit holds."}'; exit ;;
esac
case "$prompt" in
  *"Name the carrier too"*) rm -f at-work; echo "By post." > shipping.txt ;;
  *"Show the shipping"* | *"Rework the search"*) touch at-work; sleep 600 ;;
  *"Round the prices"*) basename "$0" > prices.txt; echo "test -s prices.txt" > test/prices.sh ;;
  *"Raise the limit"*) echo 20 > limit.txt; echo true > test/limit.sh ;;
  *) echo "Count the first try." >> retry.txt ;;
esac
echo '{"decision": "implemented", "summary": "Counted the first try."}'`;

const STAGES = `name: release
stages:
  - { name: notes, agent: critic, title: Draft the notes }
  - { name: count, run: cat, from: notes }
`;

const HANDOVER = `HANDOVER driver.cart@shop | 2026-10-13T09:15Z | handover-id cart-1 | supersedes none
Runtime: command
1. SEAT, AUTHORITY, TOOLKIT AND HAZARDS
Changes only the cart.
2. OPEN WORK AND IN-FLIGHT OPERATIONS
shop/totals is under way.
3. DEPENDENCIES
None.
4. RESUME PROCEDURE AND NEXT ACTIONS
Round the tax.
`;

const world = createWorld(() => join(project, "dist/deskmoot.js"));
const shop = world.repository(SHOP);

async function deskmoot(line: string, expected = 0): Promise<string> {
  const { status, stdout, stderr } = await world.cli(line);
  if (status !== expected) throw new Error(`deskmoot ${line}\n${stdout}${stderr}`);
  return stdout.trim();
}

async function runWork() {
  await deskmoot('run "Fix the retry bug" --check "test -s retry.txt" --merge --workflow release');
  await deskmoot(`workflow run ${world.root}/release.yaml --label notes`);
  await deskmoot('orchestrate critic "Review the fix." --recipe review-panel --range HEAD~1..HEAD');
  await deskmoot('board add "Update the changelog"');
  await deskmoot('job open --agent critic --type review --title "Read the diff" --workflow release');
}

/** Gives the report of a new run that has the shop's check. */
async function run(line: string, expected = 0) {
  return JSON.parse(await deskmoot(`run ${line} --check "sh check.sh" --json`, expected));
}

/** Starts a run whose driver waits, and gives it once that is at work. */
async function startRun(goal: string) {
  const runner = world.start(`run "${goal}" --check "sh check.sh" --merge`);
  const worktrees = () => shop.git("worktree", "list", "--porcelain").match(/(?<=^worktree ).+/gm);
  const isAtWork = () => worktrees().some((path) => existsSync(join(path, "at-work")));

  await world.waitFor(() => runner.child.exitCode !== null || isAtWork()).catch(() => {});
  if (!isAtWork()) throw new Error(`No driver began "${goal}".\n${runner.stderr}${runner.stdout}`);
  return { runner, task: /^Task (\S+),/m.exec(runner.stderr)[1] };
}

async function planChooseAndRevert() {
  const flags = `--plan --agent writer --agent critic --attach ${world.root}/prices.md --merge`;
  const { root, task } = await run(`"Round the prices" ${flags}`, 3);
  await deskmoot(`resume ${root} continue "Round half up"`);
  await deskmoot(`task revert shop/${task} "The totals are off by a cent"`);
}

async function steer() {
  const { runner, task } = await startRun("Show the shipping");
  await deskmoot(`run --task ${task} "Name the carrier too"`);
  const { status, stderr } = await runner.finished;
  if (status !== 0) throw new Error(stderr);
}

/** One run waits with its plan, one for a person's word on its evidence, and one has lost its runner. */
async function leaveRunsOpen() {
  await run('"Add gift cards" --plan', 3);
  await run('"Raise the limit" --merge', 3);

  const { runner } = await startRun("Rework the search");
  runner.kill("SIGKILL");
}

async function staffSeats() {
  await deskmoot("spawn shop driver cart");
  await deskmoot(
    'task add shop totals --title "Add totals" --coordinator main@shop --done-when "They add up"',
  );
  await deskmoot("task assign shop totals --assignee driver.cart@shop --by main@shop");
  await deskmoot("task start shop totals --by driver.cart@shop");
  await deskmoot('checkpoint driver.cart@shop --summary "Totals pass" --next "Round the tax"');
  await deskmoot(`handover driver.cart@shop --file ${world.root}/handover.txt`);
}

async function exchangeMail() {
  const thread = await deskmoot('thread start --with main@shop,driver.cart@shop --subject "Cart totals"');
  const ask = `post ${thread} --from main@shop --to driver.cart@shop --expects-result --body`;
  const message = await deskmoot(`${ask} "Do the totals hold?"`);
  await deskmoot(`receipt ${thread} ${message} --from driver.cart@shop`);
  await deskmoot(`result ${thread} ${message} --from driver.cart@shop --body "They hold."`);
  await deskmoot(`${ask} "Is the tax rounded?"`);
}

async function keepNotes() {
  await deskmoot('workflow describe release "Ship the retry fix."');
  await deskmoot('workflow note release "The payment tests need Redis." --author operator --remember');
  const note = await deskmoot('workflow note release "Staging is down." --author operator --remember --json');
  await deskmoot(`memory forget ${JSON.parse(note).id}`);
  await deskmoot(`agent template add sql-review --file ${world.root}/sql-review.md`);
  await deskmoot("agent start careful --runtime critic --template sql-review");
}

/** The Desk's files, as if it lay under /srv. Throws if anything else in them tells of this machine. */
function neutralFiles(): Record<string, string> {
  const traces = [project, homedir(), tmpdir(), process.execPath, hostname()];
  const files = readdirSync(world.desk, { recursive: true, encoding: "utf8" }).filter(
    (file) => !MACHINE_FILES.test(file) && statSync(join(world.desk, file)).isFile(),
  );

  const entries = files.map((file) => {
    const text = readFileSync(join(world.desk, file), "utf8").replaceAll(world.root, "/srv");
    const words = text.split(/[\s"'`@:=,()]+/);
    const trace = words.find((word) => traces.some((each) => `${word}/`.startsWith(`${each}/`)));
    if (trace) throw new Error(`${file} names ${trace}.`);
    return [file, text];
  });
  return Object.fromEntries(entries);
}

try {
  delete world.env.DESKMOOT_SANDBOX;
  world.agents({ writer: AGENT, critic: AGENT });
  world.write({
    "release.yaml": STAGES,
    "handover.txt": HANDOVER,
    "sql-review.md": "Look at each query.\n",
    "prices.md": "Prices are in cents.\n",
  });
  const steps = [runWork, planChooseAndRevert, steer, staffSeats, exchangeMail, keepNotes, leaveRunsOpen];
  for (const step of steps) await step();

  const files = neutralFiles();
  rmSync(target, { recursive: true, force: true });
  writeFiles(target, files);
} finally {
  await world.dispose();
}
