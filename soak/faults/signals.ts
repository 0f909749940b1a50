import { setTimeout as sleep } from "node:timers/promises";
import type { LocatedProcess } from "../../src/process/table.ts";
import { appendEntry, readLedger } from "../ledger.ts";
import type { World } from "../world.ts";
import type { Fault } from "./fault.ts";

type Test = (process: LocatedProcess) => boolean;

const RUNNERS = /^(run|resume|orchestrate|workflow run|task land) /;
const WRITERS = /^(post|inbox|gc|workflow note|task add) /;

const isCommand =
  (words: RegExp): Test =>
  ({ argv }) =>
    argv[1]?.endsWith("deskmoot.js") === true && words.test(argv.slice(2).join(" "));
const isLeader: Test = ({ pid }) => send(-pid, 0);
const isWrapper: Test = (each) => each.argv[2]?.includes("deskmoot_marker") === true && isLeader(each);
const isProgram: Test = ({ argv }) => argv[0] === "sh";
// A Git that writes is started through a shell, which holds a lock for it.
const isWritingGit: Test = (each) => each.argv[3] === "git" && isLeader(each);
const isLandingGit: Test = (each) => isWritingGit(each) && each.argv.includes("--ff-only");
const isAnyGit: Test = (each) => isWritingGit(each) || (each.argv[0] === "git" && isLeader(each));

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** A signal also "reaches" a process that has ended. One that is stopped and still listed was surely alive. */
function freeze(world: World, victims: LocatedProcess[]): LocatedProcess[] {
  const stopped = new Set(victims.map(({ pid }) => pid).filter((pid) => send(pid, "SIGSTOP")));
  const frozen = world.processes().filter(({ pid }) => stopped.delete(pid));
  // One that is just changing its program cannot be listed either.
  for (const pid of stopped) send(pid, "SIGCONT");
  return frozen;
}

function noteHarm(world: World, victims: LocatedProcess[]): void {
  // A wrapper can be hit before its agent has told the ledger anything. Its folder names the job.
  const ofWrappers = victims.flatMap(({ cwd }) => /\/attempts\/([^/]+)/.exec(cwd)?.[1] ?? []);
  for (const job of new Set([...readLedger(world.ledger).map((entry) => entry.job), ...ofWrappers])) {
    const isHit = victims.some(({ hasVariable }) => hasVariable(`DESKMOOT_JOB=${job}`));
    if (isHit) appendEntry(world.ledger, { event: "harmed", job });
  }
}

function describe({ pid, argv, cwd }: LocatedProcess): string {
  const words = argv.filter((word) => !/^-c$|\n|=/.test(word));
  return `${pid} ${words.join(" ")} in ${cwd}`;
}

/** `lifeMs` is about how long such a process lives. Without that wait, most would be hit as they start. */
function kill(name: string, weight: number, test: Test, { group = false, lifeMs = 0 } = {}): Fault {
  return {
    name: `kill -9 ${name}`,
    isKill: true,
    weight,
    async strike(world, dice) {
      const candidates = world.processes().filter(test);
      if (candidates.length === 0) return undefined;
      const chosen = dice.pick(candidates);
      if (lifeMs > 0) await sleep(dice.below(lifeMs));

      const [victim] = freeze(
        world,
        lifeMs > 0 ? world.processes().filter(({ pid }) => pid === chosen.pid) : [chosen],
      );
      if (!victim) return undefined;
      noteHarm(world, [victim]);
      send(group ? -victim.pid : victim.pid, "SIGKILL");
      return { target: describe(victim) };
    },
  };
}

const killEverything: Fault = {
  name: "kill -9 of every process",
  isKill: true,
  weight: 1,
  strike(world) {
    const victims = freeze(world, world.processes());
    noteHarm(world, victims);
    for (const { pid } of victims) if (!send(-pid, "SIGKILL")) send(pid, "SIGKILL");
    return victims.length > 0 ? { target: victims.map(describe).join("; ") } : undefined;
  },
};

const suspend: Fault = {
  name: "SIGSTOP, then SIGCONT",
  weight: 2,
  strike(world, dice) {
    const candidates = world.processes();
    const [victim] = candidates.length > 0 ? freeze(world, [dice.pick(candidates)]) : [];
    if (!victim) return undefined;

    const isStillThere = (): boolean => world.processes().some(({ pid }) => pid === victim.pid);
    return { target: describe(victim), undo: () => isStillThere() && send(victim.pid, "SIGCONT") };
  },
};

export const SIGNAL_FAULTS = [
  kill("of a runner", 6, isCommand(RUNNERS)),
  kill("of a writing command", 3, isCommand(WRITERS), { lifeMs: 80 }),
  kill("of an attempt's wrapper", 1, isWrapper, { lifeMs: 100 }),
  kill("of an agent or a check", 1, isProgram, { lifeMs: 100 }),
  kill("of an attempt's group", 1, isWrapper, { group: true, lifeMs: 100 }),
  kill("of any Git's group", 2, isAnyGit, { group: true }),
  kill("of a writing Git's group", 3, isWritingGit, { group: true }),
  kill("of a landing's Git", 1, isLandingGit, { group: true, lifeMs: 50 }),
  killEverything,
  suspend,
];
