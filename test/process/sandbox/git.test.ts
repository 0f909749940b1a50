import { execFileSync } from "node:child_process";
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { CHECK, FIX, scriptedShop } from "../../features/run/scripted-shop.ts";
import { canConfine, testInEachMode } from "./modes.ts";

const confined = test.skipIf(!canConfine);
const IDENTITY = "[user]\nname = Tester\nemail = tester@example.invalid\n";
const LOCAL_FILES = ["-c", "protocol.file.allow=always"];

const onlyPlays = (shop) => ({ write: [join(shop.root, "plays")] });

function addHook(shop, name, script) {
  shop.write({ [`shop/.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(shop.repo.path, ".git/hooks", name), 0o755);
}

testInEachMode("a driver's Git works, and changes nothing of the repository", async (mode) => {
  const shop = scriptedShop({ files: { ".gitignore": "*.gen\n" } });
  const { repo } = shop;
  mode.enter(shop, onlyPlays(shop));
  shop.write({ "home/.gitconfig": `${IDENTITY}[http]\nextraHeader = Authorization: made-up-1\n` });
  repo.git("clone", "--bare", ".", "../remote.git");
  repo.git("remote", "add", "origin", join(shop.root, "remote.git"));
  repo.git("remote", "add", "web", "https://me:made-up-2@example.invalid/shop.git");
  repo.git("branch", "release");
  shop.write({ "shop/limit.txt": "the user's own\n" });
  repo.git("stash");
  const start = repo.git("rev-parse", "main");

  shop.next(
    "coder",
    `git stash list > seen; git config --list >> seen; cat ${repo.path}/.git/config >> seen
    ${FIX}; git add -A; git commit -qm "My own commit"
    git branch -f release HEAD; git config core.hooksPath /dev/null
    git push -q origin HEAD:main; git push -q ${shop.root}/remote.git HEAD:main
    echo aside > limit.txt; git stash -q
    echo forced > table.gen; git add --force table.gen`,
  );
  const run = await shop.run("--check", "git log -1 && git diff --quiet", "--merge");
  // Without a sandbox the changes are made, and so stop the run.
  expect(run.outcome, run.stderr + run.reason).toBe(mode.confined ? "merged" : "failed");
  const delivered = (path) => repo.git("show", `${mode.confined ? "main" : run.branch}:${path}`);
  expect(delivered("table.gen")).toBe("forced");
  expect(repo.git("log", "--all", "--format=%s")).toContain("My own commit");
  repo.git("fsck", "--strict");

  const seen = delivered("seen");
  const reached = {
    stash: seen.includes("stash@"),
    header: seen.includes("made-up-1"),
    password: seen.includes("made-up-2"),
    branch: repo.git("rev-parse", "release") !== start,
    config: repo.read(".git/config").includes("/dev/null"),
    push: repo.git("-C", "../remote.git", "rev-parse", "main") !== start,
    stashed: repo.git("stash", "list").includes("stash@{1}"),
  };
  expect(reached).toEqual(Object.fromEntries(Object.keys(reached).map((key) => [key, !mode.confined])));
  if (!mode.confined) return;

  const [, kept] = /in its stash\. It is kept as ([\w/]+)/.exec(run.stderr);
  repo.git("gc", "--quiet", "--prune=now");
  expect(repo.git("show", `${kept}:limit.txt`)).toBe("aside");
});

testInEachMode(
  "nothing that a driver writes is run outside by a hook, a filter or Git itself",
  async (mode) => {
    const shop = scriptedShop({
      files: { ".gitattributes": "*.up filter=up\n", "up.sh": "tr a-z A-Z\n", "lint.sh": "" },
    });
    mode.enter(shop, onlyPlays(shop));
    shop.write({ "home/.gitconfig": IDENTITY, "marks/.keep": "" });
    shop.repo.git("config", "filter.up.clean", "sh up.sh");
    addHook(shop, "pre-commit", "sh lint.sh; exit 0");
    const mark = (name) => `touch ${shop.root}/marks/${name}`;

    shop.next(
      "coder",
      `git init -q inner; echo a > inner/a; git -C inner add a; git -C inner commit -qm a; git add inner
    git -C inner config filter.x.clean '${mark("nested")}; cat'
    echo '* filter=x' > inner/.gitattributes; echo b > inner/a
    echo '${mark("hook")}' > lint.sh; echo '${mark("filter")}; cat' > up.sh; echo loud > a.up`,
      "rm -rf inner/.git; git rm -q --cached -f inner",
    );
    const run = await shop.run();
    expect(shop.heard("coder")).toContain("inner");
    expect(shop.repo.git("show", `${run.branch}:a.up`)).toBe("LOUD");
    expect(["nested", "hook"].map((name) => shop.exists(`marks/${name}`))).toEqual([
      !mode.confined,
      !mode.confined,
    ]);
    if (mode.confined) expect(shop.exists("marks/filter")).toBe(false);
  },
);

confined("hooks that a setup installs judge the staged change, whatever the driver sets", async () => {
  const hook = `#!/bin/sh
git diff --cached --name-only | grep -q limit.txt || exit 0
if grep -q rude limit.txt; then i=0; while [ $i -lt 3000 ]; do printf '\\033[31mtoo rude\\033[0m\\n'; i=$((i+1)); done; exit 1; fi
echo formatted > limit.txt; echo made > made.txt; git add limit.txt made.txt\n`;
  const shop = scriptedShop({ files: { "tools/pre-commit": hook } });
  shop.confine();
  addHook(shop, "commit-msg", 'printf "\\nJudged: yes\\n" >> "$1"');
  shop.next("coder", "echo rude > limit.txt; git config core.hooksPath /dev/null", FIX);

  const install = 'h=$(git rev-parse --git-path hooks); cp tools/pre-commit "$h"; chmod +x "$h/pre-commit"';
  const run = await shop.run("--setup", install);
  expect(run.exit, run.stderr + run.reason).toBe(0);
  expect(shop.heard("coder")).toContain("too rude");
  expect(shop.heard("coder")).not.toMatch(/\d+m/);
  expect(shop.repo.git("show", `${run.branch}:limit.txt`, `${run.branch}:made.txt`)).toBe("formatted\nmade");
  expect(shop.repo.git("log", "-1", "--format=%B", run.branch)).toContain("Judged: yes");
  expect(shop.repo.exists(".git/hooks/pre-commit")).toBe(false);
});

confined(
  "a driver sees a person's commits and a merge in progress, and may end it on another branch",
  async () => {
    const shop = scriptedShop();
    shop.confine();
    shop.write({ "home/.gitconfig": IDENTITY });
    shop.next("coder", `git switch -qc mine; ${FIX}; git commit -qam Mine`);
    const run = await shop.run();
    expect(shop.repo.git("log", "-1", "--format=%s", run.branch)).toBe("Mine");

    shop.repo.commit({ "limit.txt": "theirs\n" });
    shop.next(
      "coder",
      "git status --porcelain > status; echo both > limit.txt; git add -A; git commit -qm Resolved",
    );
    expect(await shop.again(run, "--merge")).toMatchObject({ outcome: "merged" });
    expect(shop.repo.read("status")).toContain("UU limit.txt");
    expect(shop.repo.git("log", "--merges", "--format=%s")).toContain("Resolved");
  },
);

confined("a driver's own commits hold submodules, large and encrypted files, and get signed", async () => {
  const shop = scriptedShop();
  const { repo } = shop;
  shop.confine();
  shop.write({ "home/.gitconfig": IDENTITY });
  const tools = ["git-lfs", "git-crypt", "ssh-keygen"].filter((name) => which.sync(name, { nothrow: true }));
  for (const name of tools) symlinkSync(which.sync(name), join(shop.bin, name));

  const library = shop.repository({ "lib.js": "one\n" }, { name: "library" });
  library.commit({ "lib.js": "two\n" });
  repo.git(...LOCAL_FILES, "submodule", "add", library.path, "vendor/lib");
  if (tools.includes("git-lfs")) repo.git("lfs", "install", "--local");
  if (tools.includes("git-crypt")) repo.git("crypt", "init");
  const attributes = "*.bin filter=lfs -text\nvault filter=git-crypt\n";
  repo.commit({ ".gitattributes": attributes, "old.bin": "large\n", vault: "plain\n" });
  if (tools.includes("ssh-keygen")) {
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(shop.root, "key")]);
    const signing = { "gpg.format": "ssh", "user.signingKey": join(shop.root, "key"), "commit.gpgSign": "1" };
    for (const setting of Object.entries(signing)) repo.git("config", ...setting);
  }

  shop.next(
    "coder",
    `set -e; rm old.bin; git checkout -q old.bin; cat old.bin old.bin > new.bin; echo added >> vault
    git -C vendor/lib checkout -q HEAD~; git add -A; git commit -qm "My own commit"`,
  );
  const run = await shop.run(
    "--check",
    "git submodule update --init && grep one vendor/lib/lib.js",
    "--merge",
  );
  expect(run).toMatchObject({ outcome: "merged" });
  expect([repo.read("new.bin"), repo.read("vault")]).toEqual(["large\nlarge\n", "plain\nadded\n"]);
  expect(repo.git("rev-parse", "main:vendor/lib")).toBe(library.git("rev-parse", "HEAD~"));
  expect(repo.git("show", "main:new.bin").includes("sha256")).toBe(tools.includes("git-lfs"));
  expect(repo.git("show", "main:vault").includes("GITCRYPT")).toBe(tools.includes("git-crypt"));
  const own = repo.git("log", "--all", "--pretty=raw", "--grep=^My own commit");
  expect(own.includes("gpgsig")).toBe(tools.includes("ssh-keygen"));
});

confined("a driver's own commit is kept in a shallow and partial clone", async () => {
  const shop = scriptedShop({ files: { "far/a": "far\n" } });
  shop.confine();
  shop.write({ "home/.gitconfig": IDENTITY });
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
  shop.next("coder", `set -e; git log; ${FIX}; git commit -qam "My own commit"; cp far/a far/b; git add far`);

  const run = await shop.json(["run", "Fix the limit", ...CHECK, "--merge"], { cwd: thin.path });
  expect(run).toMatchObject({ outcome: "merged" });
  expect(thin.git("log", "--all", "--format=%s")).toContain("My own commit");
  expect(thin.git("show", "main:far/b")).toBe("far");
});
