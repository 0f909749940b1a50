// Makes a Desk by real runs of the built CLI, and keeps it as test/fixtures/desk-<version>.
// Usage: npx tsx scripts/keep-desk.ts [the built deskmoot.js]
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { version } from "../package.json";
import { writeFiles } from "../test/support/repository.ts";
import { createWorld } from "../test/support/world.ts";

const project = join(import.meta.dirname, "..");
const target = join(project, "test/fixtures", `desk-${version}`);
if (existsSync(target)) throw new Error(`${target} is kept already, and must stay as it is.`);

const MACHINE_FILES = /^(\.git|\.deskmoot|\.atdd-flow\/pi-(inbox|runtime))\//;

const AGENT = `cat >/dev/null
if [ "$DESKMOOT_ACTION" = implement ]; then
  echo "Count the first try." >> retry.txt
  echo '{"decision": "implemented", "summary": "Counted the first try."}'
else
  echo '{"decision": "approved", "summary": "The limit holds."}'
fi`;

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

const world = createWorld(() => resolve(process.argv[2] ?? join(project, "dist/deskmoot.js")));

async function deskmoot(line: string): Promise<string> {
  const { status, stdout, stderr } = await world.cli(line);
  if (status !== 0) throw new Error(`deskmoot ${line}\n${stdout}${stderr}`);
  return stdout.trim();
}

async function runWork() {
  await deskmoot('run "Fix the retry bug" --check "test -s retry.txt" --merge --workflow release');
  await deskmoot(`workflow run ${world.root}/release.yaml --label notes`);
  await deskmoot('orchestrate critic "Review the fix." --recipe review-panel --range HEAD~1..HEAD');
  await deskmoot('board add "Update the changelog"');
  await deskmoot('job open --agent critic --type review --title "Read the diff" --workflow release');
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

function copyWithNeutralPaths() {
  for (const file of readdirSync(world.desk, { recursive: true, encoding: "utf8" })) {
    const path = join(world.desk, file);
    if (MACHINE_FILES.test(file) || !statSync(path).isFile()) continue;
    writeFiles(target, { [file]: readFileSync(path, "utf8").replaceAll(world.root, "/srv") });
  }
}

try {
  world.repository();
  world.agents({ writer: AGENT, critic: AGENT });
  world.write({ "release.yaml": STAGES, "handover.txt": HANDOVER, "sql-review.md": "Look at each query.\n" });
  for (const step of [runWork, staffSeats, exchangeMail, keepNotes]) await step();
  copyWithNeutralPaths();
} finally {
  await world.dispose();
}
