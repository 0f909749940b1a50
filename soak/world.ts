import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { dump } from "js-yaml";
import { locateProcesses } from "../src/process/table.ts";
import { killIfAlive } from "../test/support/processes.ts";
import type { checkoutAt } from "../test/support/repository.ts";
import { createWorld } from "../test/support/world.ts";
import { isInNamespace, mount, unmount } from "./namespace.ts";

export type World = ReturnType<typeof openWorld>;

const program = (name: string): string => join(import.meta.dirname, "programs", name);

export const CHECK = program("check.sh");

const COMMITTED = { "README.md": "A shop.\n", "latest.txt": "none\n", ".gitignore": ".env\nbuilt\n" };

/** What the user has not committed, and must find unchanged. */
export const UNSAVED = {
  "README.md": "A shop, and an edit.\n",
  "staged.txt": "Staged.\n",
  "draft.txt": "Untracked.\n",
  ".env": "Ignored.\n",
};

/** A user's machine on a small disk of its own. The ledger, the clock and the diary lie outside that disk. */
export function openWorld(built: string) {
  const folder = mkdtempSync(join(tmpdir(), "deskmoot-soak-"));
  const [disk, ledger, clock, diary] = ["disk", "ledger", "clock", "diary"].map((name) => join(folder, name));
  mkdirSync(disk);
  if (isInNamespace) mount("-t", "tmpfs", "-o", "size=64m", "soak", disk);
  writeFileSync(ledger, "");
  writeFileSync(clock, "0");

  const base = createWorld(() => built, disk);
  const repository = base.repository(COMMITTED);
  repository.write(UNSAVED);
  repository.git("add", "staged.txt");
  slowDownLandings(repository);
  delete base.env.DESKMOOT_SANDBOX;
  Object.assign(base.env, {
    SOAK_LEDGER: ledger,
    SOAK_CLOCK: clock,
    NODE_OPTIONS: `--require ${JSON.stringify(program("clock.cjs"))}`,
    DESKMOOT_DEBUG: "1",
  });

  let offsetMs = 0;
  const processes = () => locateProcesses().filter(({ hasVariable }) => hasVariable(`HOME=${base.home}`));
  return {
    ...base,
    folder,
    disk,
    ledger,
    repository,
    processes,
    statusAtStart: repository.git("status", "--porcelain"),
    tell: (text: string) => appendFileSync(diary, `${(performance.now() / 1000).toFixed(3)} ${text}\n`),

    clockOffsetMs: () => offsetMs,
    moveClock(leapMs: number): void {
      offsetMs += leapMs;
      writeFileSync(`${clock}.next`, String(offsetMs));
      renameSync(`${clock}.next`, clock);
    },

    /** With `keep`, the folder stays for a person to look at. */
    async close({ keep }: { keep: boolean }): Promise<void> {
      await base.waitFor(() => processes().map(({ pid }) => killIfAlive(pid)).length === 0);
      if (isInNamespace) {
        if (keep) execFileSync("cp", ["-a", disk, `${disk}.copy`]);
        unmount(disk);
        if (keep) renameSync(`${disk}.copy`, disk);
      }
      if (!keep) rmSync(folder, { recursive: true });
    },
  };
}

/** A filter, as of Git LFS, in the user's checkout alone. Without it a landing is over too soon to be hit. */
function slowDownLandings({ git, write }: ReturnType<typeof checkoutAt>): void {
  write({
    ".git/info/attributes": "work/* filter=slow\n",
    ".git/slow": '[filter "slow"]\nsmudge = "sleep 0.03; cat"\n',
  });
  git("config", "includeIf.onbranch:main.path", "slow");
}

/** Makes the Desk, the project and its agents. Gives the id of a thread. */
export async function furnish(world: World, merge: string): Promise<string> {
  const must = async (...args: string[]): Promise<string> => {
    const { status, stdout, stderr } = await world.cli(args);
    if (status !== 0) throw new Error(`deskmoot ${args.join(" ")} failed: ${stderr}`);
    return stdout.trim();
  };
  const add = (file: string, fields: object): void => appendFileSync(join(world.desk, file), dump(fields));

  await must("init", world.desk, "--git");
  await must("project", "init", "shop");
  await must(
    "project",
    "configure",
    "shop",
    "--repository",
    world.repository.path,
    "--worktree-root",
    worktreesOf(world),
  );
  await must("spawn", "shop", "main", "main");

  const agent = `. ${JSON.stringify(program("agent.sh"))}`;
  world.agents({ first: agent, second: agent });
  // A tree's bounds are in wall-clock time, which the faults move by days.
  add("desk.yaml", {
    sandbox: { write: [world.ledger], read: [program("")] },
    limits: { checks: 2, backoff: "10ms" },
    bounds: { time: "1000d", escalation_ttl: "1000d" },
  });
  add("work/shop/project.yaml", {
    check: `sh ${JSON.stringify(CHECK)} 0.05`,
    setup: "touch built",
    teardown: "rm -f built",
    rounds: 10,
    merge,
  });
  const diary = await must(
    "job",
    "open",
    "--agent",
    "first",
    "--title",
    "Keep a diary",
    "--workflow",
    "diary",
  );
  await must("job", "close", diary, "--decision", "implemented");
  return must("thread", "start", "--with", "main@shop,operator@desk", "--subject", "News");
}

export function worktreesOf(world: World): string {
  return join(world.root, "worktrees");
}
