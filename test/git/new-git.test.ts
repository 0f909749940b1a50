import { existsSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startLook } from "../../src/desk/mail/indexes.ts";
import { Store } from "../../src/store/store.ts";
import { FIX, refused, scriptedShop } from "../features/run/scripted-shop.ts";
import { canConfine } from "../process/sandbox/modes.ts";
import { isFull } from "../support/size.ts";

// scripts/install-programs.mjs installs these.
const installed = (name) => join(import.meta.dirname, ".installed", name, "bin/git");
const [FIRST, RECENT] = [installed("first"), installed("recent")];

function shopWith(git, { reftable = false } = {}) {
  const shop = scriptedShop();
  rmSync(join(shop.bin, "git"));
  symlinkSync(git, join(shop.bin, "git"));
  if (reftable) shop.repo.git("refs", "migrate", "--ref-format=reftable");
  return shop;
}

for (const [version, git] of Object.entries({ "2.54": FIRST, "2.55 or later": RECENT })) {
  test.skipIf(!existsSync(git))(`hooks in config run only as commit hooks (Git ${version})`, async () => {
    const shop = shopWith(git);
    const events = "post-checkout post-merge post-index-change reference-transaction pre-commit".split(" ");
    const hook = (event) =>
      `[hook "a=${event}"]\nevent = ${event}\ncommand = "echo ${event} $GH_TOKEN >> ${shop.root}/fired; :"\n`;
    shop.write({ "home/.gitconfig": events.map(hook).join("") });
    shop.env.GH_TOKEN = "made-up-token";

    expect(await shop.run("--merge")).toMatchObject({ outcome: "merged" });
    expect(shop.read("fired")).toBe("pre-commit\n");
  });
}

const recent = test.skipIf(!existsSync(RECENT));

test.skipIf(!existsSync(RECENT) || !canConfine)(
  "in a reftable repository, a confined driver commits, and a hook in config is confined (Git 2.55 or later)",
  async () => {
    const shop = shopWith(RECENT, { reftable: true });
    const { repo } = shop;
    shop.confine({ write: [join(shop.root, "plays")], read: [join(RECENT, "../..")] });
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD");
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main");
    repo.write({ ".git/stamp": `#!/bin/sh\necho Stamped >> "$1"; touch ${repo.path}/outside; exit 0\n` });
    repo.git("config", "hook.stamp.event", "commit-msg");
    repo.git("config", "hook.stamp.command", join(repo.path, ".git/stamp"));
    shop.next(
      "coder",
      `${FIX}; git commit -qam "My own commit"
      git branch --show-current > seen; git symbolic-ref refs/remotes/origin/HEAD >> seen`,
    );

    const run = await shop.run("--merge");
    expect(run.outcome, run.stderr + run.reason).toBe("merged");
    expect(repo.read("seen")).toBe(`${run.branch}\nrefs/remotes/origin/main\n`);
    expect(repo.git("log", "--format=%s")).toContain("My own commit");
    expect(repo.git("log", "-1", "--no-merges", "--format=%B", "--", "seen")).toContain("Stamped");
    expect(repo.exists("outside")).toBe(false);
  },
);

test.skipIf(!isFull || !existsSync(RECENT))(
  "a reftable's stale locks are healed or named, and a cherry-pick is seen (Git 2.55 or later)",
  async () => {
    const shop = shopWith(RECENT, { reftable: true });
    const { repo } = shop;
    shop.next("coder", `${FIX}; touch "$(git rev-parse --git-dir)/reftable/tables.list.lock"`);
    const run = await shop.run();
    expect(run.exit, run.stderr).toBe(0);

    repo.git("update-ref", "CHERRY_PICK_HEAD", "HEAD");
    expect(JSON.stringify(await shop.land(run))).toContain("A cherry-pick is in progress");
    repo.git("update-ref", "-d", "CHERRY_PICK_HEAD");

    const lock = join(repo.path, ".git/reftable/tables.list.lock");
    shop.write({ [lock]: "" });
    utimesSync(lock, 1, 1);
    expect((await shop.cli("doctor")).stdout).toContain(`rm ${lock}`);
    const stopped = await shop.land(run);
    expect(stopped).toMatchObject(refused("git-locked"));
    expect(stopped.error.hint).toContain(`rm ${lock}`);

    rmSync(lock);
    expect(await shop.land(run)).toMatchObject({ exit: 0 });
    expect(repo.read("limit.txt")).toBe("fixed\n");
  },
);

recent("without the sandbox, a moved ref of a reftable is noticed (Git 2.55 or later)", async () => {
  const shop = shopWith(RECENT, { reftable: true });
  shop.repo.git("branch", "release");
  shop.next("coder", `${FIX}; git commit -qam Mine; git branch -f release HEAD`);
  expect(JSON.stringify(await shop.run())).toMatch(/release.*update-ref/);
});

recent("a Desk in a reftable looks for mail after Git has moved it (Git 2.55 or later)", () => {
  const { repo } = shopWith(RECENT, { reftable: true });
  const look = () => startLook(new Store(repo.path), "test");
  look().finish();
  expect(look().since).toBe("nothing");
  repo.git("checkout", "--quiet", "--detach");
  expect(look().since).toBe("moved");
});
