import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { canConfine } from "../process/sandbox/modes.ts";
import { scratch } from "../support/scratch.ts";
import { isFull } from "../support/size.ts";

const DEMO = join(import.meta.dirname, "../../scripts/demo.mjs");

test.skipIf(!canConfine)(
  "the demo shows the sandbox, a red check, a returned review, the evidence and the merge, away from the user's Desk",
  async () => {
    const { spawn, program, cli, checkout, exists, env, desk, root } = scratch();
    const ownDesk = join(root, "own-desk");
    delete env.DESKMOOT_SANDBOX;

    const demo = await spawn([process.execPath, DEMO, program()], { env: { ATDD_WORKFLOW_ROOT: ownDesk } })
      .finished;
    expect(demo, demo.stderr).toMatchObject({ status: 0 });
    expect(demo.stdout).toMatch(/are scripts.*merged.*Where to look/is);
    expect(demo.stdout).toMatch(
      /tests fail on the old code.*was refused \(E(ROFS|PERM)\).*The sandbox held/s,
    );
    expect(demo.stdout).toMatch(/--root \S+desk dashboard\n$/);
    expect(demo.stderr).toMatch(/exited 1.*hides the error/s);
    expect([ownDesk, desk].filter(exists)).toEqual([]);

    const folder = join(
      env.TMPDIR,
      readdirSync(env.TMPDIR).find((name) => name.startsWith("deskmoot-demo-")),
    );
    const jobs = (await cli(["job", "list", "--json", "--root", join(folder, "desk")])).json;
    const results = (action) => jobs.filter((job) => job.action === action).map(({ result }) => result);
    expect(
      results("check")
        .map(({ exit_status }) => exit_status)
        .filter(Boolean),
    ).toEqual([1]);
    expect(results("review").map(({ decision }) => decision)).toEqual(["changes_requested", "approved"]);
    expect(checkout(join(folder, "shop")).git("show", "main:src/retry.js")).toContain("throw error");
  },
);

test.skipIf(!isFull || process.platform !== "linux")(
  "where no sandbox can start, the demo lands, says so and gives the remedy",
  async () => {
    const { spawn, program, env, bin } = scratch();
    delete env.DESKMOOT_SANDBOX;
    rmSync(join(bin, "bwrap"), { force: true });

    const demo = await spawn([process.execPath, DEMO, program()]).finished;
    expect(demo, demo.stderr).toMatchObject({ status: 0 });
    expect(demo.stdout).toMatch(/no sandbox here.*merged.*did not show the sandbox.*Install bubblewrap/s);
    expect(demo.stdout).not.toMatch(/I also|held/);
  },
);
