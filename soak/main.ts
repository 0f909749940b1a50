// `npm run soak`: puts the built CLI to work under faults, round after round, and checks its promises.
import { columns } from "../src/base/columns.ts";
import { Dice } from "./dice.ts";
import type { Fault } from "./faults/fault.ts";
import { FAULTS } from "./faults/faults.ts";
import { canUnshare, isInNamespace, rerunInNamespace } from "./namespace.ts";
import { readOptions } from "./options.ts";
import { playRound } from "./round.ts";
import { planFaults } from "./storm.ts";

const KILLS_IN_A_ROUND = 50;
const NOT_TRIED = "NOT TRIED: it needs Linux, and `unshare` with user namespaces";

const { seed, kills, round: only, program } = readOptions();
if (!isInNamespace && canUnshare()) process.exit(rerunInNamespace());

const rounds = Math.ceil(kills / KILLS_IN_A_ROUND);
if (only !== undefined && only > rounds) {
  console.error(`There is no round ${only}: ${kills} kills make ${rounds}.`);
  process.exit(2);
}

const possible = FAULTS.filter(({ needsMounts }) => isInNamespace || !needsMounts);
const again = `npm run soak -- --seed ${seed} --kills ${kills}`;
const struck: Fault[] = [];
let brokenCount = 0;
console.log(`Seed ${seed}. To repeat: ${again}`);

for (const round of only ? [only] : Array.from({ length: rounds }, (_, index) => index + 1)) {
  const dice = new Dice(`${seed}/${round}`);
  const share = Math.min(KILLS_IN_A_ROUND, kills - (round - 1) * KILLS_IN_A_ROUND);
  const plan = planFaults(possible, share, dice.for("plan"));
  const { evidence, broken, folder } = await playRound(program, plan, dice);
  struck.push(...plan);
  brokenCount += broken.length;

  const attempts = evidence.ledger.filter(({ event }) => event === "began").length;
  const work = `${attempts} attempts of agents, ${evidence.landings.length} landings, ${evidence.saved.length} other writes`;
  console.log(`Round ${round} of ${rounds}: ${plan.length} faults, ${work}`);
  for (const breach of broken) console.log(`  BROKEN ${breach}`);
  if (broken.length > 0) console.log(`  Its files are in ${folder}. To repeat: ${again} --round ${round}`);
}

const tally = FAULTS.map((fault) => [
  fault.name,
  possible.includes(fault) ? String(struck.filter((each) => each === fault).length) : NOT_TRIED,
]);
const killCount = struck.filter(({ isKill }) => isKill).length;
const verdict = brokenCount === 0 ? "every promise held" : `promises were broken ${brokenCount} times`;
const untried = possible.length < FAULTS.length ? " Some faults were NOT TRIED." : "";
console.log(
  `\n${columns(tally)}\n\n${killCount} kills in ${Math.round(process.uptime())} s: ${verdict}.${untried}`,
);
process.exitCode = brokenCount === 0 ? 0 : 1;
