import { existsSync, readdirSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { slowTest } from "../../support/size.ts";
import { CHECK, decide, FIX, scriptedShop } from "./scripted-shop.ts";

const GIT_CRYPT = which.sync("git-crypt", { nothrow: true });
const GIT_LFS = which.sync("git-lfs", { nothrow: true });
const LOCAL_FILES = ["-c", "protocol.file.allow=always"];

const runIn = (shop, cwd, ...flags) => shop.json(["run", "Fix the limit", ...CHECK, ...flags], { cwd });
const findings = async (shop, cwd) =>
  (await shop.json(["doctor"], { cwd })).findings.filter(({ level }) => level !== "ok");

function withIdentity(shop) {
  shop.write({ "home/.gitconfig": "[user]\nname = Tester\nemail = tester@example.invalid\n" });
  return shop;
}

function addSubmodule(shop) {
  const library = shop.repository({ "lib.js": "lib\n" }, { name: "library" });
  shop.repo.git(...LOCAL_FILES, "submodule", "add", library.path, "vendor/lib");
  shop.repo.commit({});
}

test.skipIf(!GIT_CRYPT)(
  "git-crypt: agents and checks read plain text, and what lands is encrypted",
  async () => {
    const shop = scriptedShop();
    symlinkSync(GIT_CRYPT, join(shop.bin, "git-crypt"));
    shop.repo.git("crypt", "init");
    shop.repo.commit({ ".gitattributes": "vault filter=git-crypt diff=git-crypt\n", vault: "plain\n" });
    shop.next("coder", "grep plain vault && echo added >> vault");

    expect(await shop.run("--check", "grep plain vault", "--merge")).toMatchObject({ outcome: "merged" });
    expect(shop.repo.read("vault")).toBe("plain\nadded\n");
    expect(shop.repo.git("cat-file", "blob", "main:vault")).toMatch(/^\0GITCRYPT/);
    expect(shop.repo.git("status", "--porcelain")).toBe("");
  },
);

test.skipIf(!GIT_LFS)("git-lfs: agents and checks get the content, and a pointer lands", async () => {
  const shop = scriptedShop();
  symlinkSync(GIT_LFS, join(shop.bin, "git-lfs"));
  shop.repo.git("lfs", "install", "--local");
  shop.repo.commit({ ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "old.bin": "large\n" });
  shop.next("coder", "cat old.bin old.bin > new.bin");

  const check = "! grep sha256 *.bin";
  expect(await shop.run("--check", check, "--merge")).toMatchObject({ outcome: "merged" });
  expect(shop.repo.read("new.bin")).toBe("large\nlarge\n");
  expect(shop.repo.git("cat-file", "blob", "main:new.bin")).toContain("oid sha256:");
});

test("the worktrees of a bare repository are one project, also once the first of them is gone", async () => {
  const shop = withIdentity(scriptedShop());
  shop.repo.git("clone", "--bare", ".", join(shop.root, "store/.bare"));
  shop.write({ "store/.git": "gitdir: ./.bare\n" });
  const store = shop.checkout("store");
  store.git("worktree", "add", "main", "main");
  store.git("worktree", "add", "-b", "side", "side", "main");
  const merged = { outcome: "merged", project: "store" };

  shop.next("coder", "echo 1 > one", "echo 2 > two", "echo 3 > three");
  expect(await runIn(shop, join(store.path, "side"), "--merge")).toMatchObject(merged);
  expect(await runIn(shop, store.path, "--merge")).toMatchObject(merged);
  expect([store.read("side/one"), store.read("main/two"), store.exists("main/one")]).toEqual([
    "1\n",
    "2\n",
    false,
  ]);

  store.git("worktree", "remove", "side");
  expect(await runIn(shop, join(store.path, "main"), "--merge")).toMatchObject(merged);
  expect(readdirSync(join(shop.desk, "work"))).toEqual(["store"]);
});

test("a checkout with a separate Git folder and its linked worktree are one project", async () => {
  const shop = scriptedShop();
  shop.repo.git("init", "--separate-git-dir", join(shop.root, "shop.git"));
  shop.repo.git("worktree", "add", "-b", "side", "../side");

  expect(await runIn(shop, join(shop.root, "side"))).toMatchObject({ outcome: "ready", project: "shop" });
  expect(await shop.run("--merge")).toMatchObject({ outcome: "merged", project: "shop" });
  expect([shop.repo.read("limit.txt"), shop.repo.git("status", "--porcelain")]).toEqual(["fixed\n", ""]);
});

test("in a shallow, partial and sparse clone, agents and checks get every file", async () => {
  const shop = withIdentity(scriptedShop({ files: { "far/a": "far\n" } }));
  shop.repo.commit({ "near/a": "near\n" });
  shop.repo.git("config", "uploadpack.allowFilter", "true");
  shop.repo.git(
    "clone",
    "--depth=1",
    "--filter=blob:none",
    "--sparse",
    `file://${shop.repo.path}`,
    "../thin",
  );
  const thin = shop.checkout("thin");
  shop.next("coder", `${FIX}; cp far/a far/b`);

  expect(await runIn(shop, thin.path, "--check", "cat far/a near/a", "--merge")).toMatchObject({
    outcome: "merged",
  });
  expect([thin.git("show", "main:far/b"), thin.read("limit.txt")]).toEqual(["far", "fixed\n"]);
  expect([thin.exists("far"), thin.git("status", "--porcelain")]).toEqual([false, ""]);
});

test("a moved repository gets back its worktrees, their submodules, loose work and a paused run", async () => {
  const shop = scriptedShop();
  addSubmodule(shop);
  shop.next("critic", decide("blocked", "Which limit?"));
  const run = await shop.run("--merge");
  expect(run.outcome).toBe("paused");
  shop.write({ [join(run.worktree, "loose")]: "mine\n" });

  const cwd = join(shop.root, "moved");
  renameSync(shop.repo.path, cwd);
  expect(await findings(shop, cwd)).toContainEqual(
    expect.objectContaining({
      remedy: expect.stringMatching(/project configure shop --local --repository \.$/),
    }),
  );

  const resumed = await shop.json(["resume", run.root, "answer", "The upper one"], { cwd });
  expect(resumed).toMatchObject({ outcome: "merged", project: "shop" });
  expect([shop.read("moved/limit.txt"), shop.read("moved/loose")]).toEqual(["fixed\n", "mine\n"]);
  expect(await findings(shop, cwd)).toEqual([]);
});

test("a repository cloned anew works, and no file of the old clone's tasks is lost", async () => {
  const shop = withIdentity(scriptedShop());
  const old = await shop.run();
  const stale = join(dirname(old.worktree), ".check-old");
  shop.repo.git("worktree", "add", "--detach", stale);
  shop.write({ [join(old.worktree, "loose")]: "mine\n" });

  shop.repo.git("clone", "--bare", ".", "../origin.git");
  rmSync(shop.repo.path, { recursive: true });
  shop.checkout(".").git("clone", "--single-branch", "origin.git", "shop");
  const seen = (await findings(shop, shop.repo.path)).map(({ message }) => message).join("\n");
  for (const path of [stale, old.worktree]) expect(seen).toContain(`${path} belonged to an earlier clone`);

  expect(await shop.cli("gc")).toMatchObject({ status: 0 });
  expect([existsSync(stale), existsSync(old.worktree)]).toEqual([false, true]);
  expect(await shop.again(old, "--merge")).toMatchObject({ outcome: "merged", project: "shop" });
  expect(shop.read(`${old.worktree}.orphaned-1/loose`)).toBe("mine\n");
});

test("an ordinary user's runs clear the read-only folders that agents and checks leave", async () => {
  const shop = scriptedShop({ files: { ".gitignore": "cache/\n" } });
  const leave =
    "mkdir -p cache/mod/shut && touch cache/mod/a cache/mod/shut/b && chmod 0 cache/mod/shut && chmod 555 cache/mod cache";
  shop.next("coder", `${FIX}; ${leave}`);

  // Root may delete anything, so it gives up the capabilities that let it.
  const rights = "-dac_override,-dac_read_search,-fowner";
  const asUser =
    process.getuid() === 0 ? [which.sync("setpriv"), `--bounding-set=${rights}`, `--inh-caps=${rights}`] : [];
  const cli = (...args) =>
    shop.spawn([...asUser, process.execPath, shop.program(), ...args, "--json"]).finished;

  const { json } = await cli("run", "Fix the limit", "--check", leave, "--merge");
  expect(json.outcome).toBe("merged");
  expect((await cli("gc")).status).toBe(0);
  const worktrees = join(shop.env.XDG_DATA_HOME, "deskmoot/worktrees");
  expect(readdirSync(worktrees).flatMap((name) => readdirSync(join(worktrees, name)))).toEqual([]);
});

slowTest(
  "a driver's 200 MB, and a failed attempt's output, leave no file over 1 MB and need little memory",
  async () => {
    const shop = scriptedShop();
    const print = (bytes) => `echo first; yes a line of output | head -c ${bytes}; echo`;
    shop.next("coder", `${FIX}; ${print(200_000_000)}; ${decide("implemented", "The last word.")}`);
    shop.next("critic", `${print(3_000_000)}; exit 1`);

    const run = await shop.json(["run", "Fix the limit", ...CHECK], {
      env: { NODE_OPTIONS: "--max-old-space-size=96" },
    });
    expect([run.outcome, shop.turns("coder"), shop.turns("critic")]).toEqual(["ready", 1, 2]);

    const files = readdirSync(shop.desk, { recursive: true }).map((name) => join(shop.desk, name));
    expect(files.filter((file) => statSync(file).size > 1024 * 1024)).toEqual([]);
    const logs = files.filter((file) => file.endsWith("/stdout")).map(shop.read);
    expect(logs).toContainEqual(expect.stringMatching(/^first\n.*\[deskmoot cut .*The last word\."}\n$/s));
  },
);
