import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { POLICY_SCHEMA_FILE, policyJsonSchema } from "../../../scripts/policy-schema.ts";
import { policyChanges, readPolicyAt } from "../../../src/desk/projects/policy-file.ts";
import { scratch } from "../../support/scratch.ts";
import { terminal } from "../../support/transcript.ts";
import { decide, FIX, refused, scriptedShop } from "../run/scripted-shop.ts";

const POLICY = "check: sh check.sh\n";

function commitAll(repo, files = {}) {
  repo.write(files);
  repo.git("add", "--all");
  repo.git("commit", "--quiet", "--message", "Change the policy");
  return repo.git("rev-parse", "HEAD");
}

test("the settings that worked are saved, hold once they are committed, and are shown with their sources", async () => {
  const shop = scriptedShop({
    files: { "deskmoot.yaml": "# Ours\nprotect: vendor # theirs\nmerge: squash\n" },
  });
  const { type } = terminal(shop);
  expect(await shop.json(["project", "configure", "--save"])).toMatchObject(refused("no-run"));
  const run = await shop.run("--rounds", "2");

  expect(await type("deskmoot project configure --save")).toMatchInlineSnapshot(`
    "Wrote the settings of run-{run1} to /shop/deskmoot.yaml:
      check:
        - sh check.sh
      rounds: 2
    They hold once the file is committed on the target branch.
    next: git -C /shop add deskmoot.yaml && git -C /shop commit -m "Share Deskmoot's settings" deskmoot.yaml"
  `);
  expect(shop.read(join(shop.repo.path, "deskmoot.yaml"))).toBe(
    "# Ours\nprotect: vendor # theirs\nmerge: squash\ncheck: sh check.sh\nrounds: 2\n",
  );
  expect(await shop.json(["run", "Again"])).toMatchObject(refused("no-check"));

  commitAll(shop.repo);
  shop.amend("shop/project.yaml", { rounds: 5, protect: ["docs", "!vendor"] });
  expect(await type("deskmoot project configure")).toMatchInlineSnapshot(`
    "Settings for work on main:
    check           deskmoot.yaml  sh check.sh
    setup           inferred       none
    teardown        default        none
    copy            default        none
    protect         project.yaml   docs
                                   !vendor
    protect         deskmoot.yaml  vendor
    rounds          project.yaml   5
    merge           deskmoot.yaml  squash
    branch_prefix   default        delivery/
    commit_message  default        {title}
    folder          default        .
    reviewers       default        none
    land            default        local
    remote          default        origin
    project.yaml is ~/.local/share/deskmoot/desk/work/shop/project.yaml
    deskmoot.yaml is /shop/deskmoot.yaml"
  `);
  const { settings } = await shop.json(["project", "configure", "--task", `shop/${run.task}`]);
  expect(settings).toContainEqual({ key: "rounds", value: 2, source: "flag" });

  shop.amend("shop/project.yaml", { commit_message: "{titel}" });
  const { error } = await shop.json(["project", "configure"]);
  expect(error.message).toContain(join(shop.desk, "work/shop/project.yaml"));
});

test("the target's file holds against the checkout, the branch and a flag, and a change needs a person's word", async () => {
  const policy = `${POLICY}protect: vendor\nbranch_prefix: bots\ncopy: [.env, key, local]\ncommit_message: "fix: {title}"\n`;
  const shop = scriptedShop({ files: { "deskmoot.yaml": policy, ".gitignore": ".env\nkey\nlocal\n" } });
  shop.write({ "outside/key": "mine" });
  shop.repo.write({ ".env": "A=1\n", "local/a": "a" });
  for (const link of ["key", "local/key"])
    symlinkSync(join(shop.root, "outside/key"), join(shop.repo.path, link));
  shop.repo.write({ "deskmoot.yaml": "check: exit 7\n" });
  shop.next(
    "coder",
    `ls -d .env key local/* > ${shop.root}/seen; echo x > vendor; echo 'check: "true"' > deskmoot.yaml`,
    "rm vendor; echo broken > limit.txt",
    FIX,
  );

  const run = await shop.json(["run", "Fix the limit", "--merge", "--protect", "!vendor"]);
  expect(run).toMatchObject({ exit: 3, branch: `bots/${run.task}` });
  expect(run.stderr).toContain("Check: sh check.sh (from deskmoot.yaml)");
  expect(shop.read("seen")).toBe(".env\nlocal/a\n");
  expect(shop.heard("coder", 1)).toContain("changes protected paths: vendor");
  expect(shop.heard("coder")).toContain("`sh check.sh` exited 1");

  shop.repo.git("checkout", "deskmoot.yaml");
  expect(await shop.land(run)).toMatchObject(refused("check-changed"));
  expect(await shop.land(run, "--accept", "As agreed")).toMatchObject({ exit: 0 });
  expect(shop.repo.git("log", "-1", "--format=%s")).toBe("fix: Fix the limit");
});

test("a merge passes the check that the target has by then, and cannot slip an edit into a renamed file", async () => {
  const draft = `# One\n# Two\n# Three\n# Four\nrounds: 2\n# Five\n# Six\n`;
  const shop = scriptedShop({ files: { "draft.yaml": draft } });
  const onMain = (script) =>
    `(cd ${shop.repo.path} && ${script} && git add -A && git commit -qm Policy) >&2; ${decide("approved")}`;

  shop.next("coder", `${FIX}; echo 'setup: "true"' >> draft.yaml`);
  const renamed = await shop.run();
  shop.repo.git("mv", "draft.yaml", "deskmoot.yaml");
  commitAll(shop.repo);
  expect(await shop.land(renamed)).toMatchObject({
    reason: expect.stringContaining("sets the repository's policy"),
  });

  commitAll(shop.repo, { "deskmoot.yaml": POLICY });
  shop.next("critic", onMain(`echo 'check: echo ran > ${shop.root}/newer' > deskmoot.yaml`));
  expect(await shop.json(["run", "Fix it", "--merge"])).toMatchObject({ exit: 0 });
  expect(shop.read("newer")).toBe("ran\n");
});

test("a broken file holds up all but its repair, and no word lands a broken one", async () => {
  const shop = scriptedShop({ files: { "deskmoot.yaml": `${POLICY}sandbox: off\n` } });
  const { error } = await shop.run();
  expect(error.message).toContain(`${shop.repo.path}/deskmoot.yaml:2: The key sandbox is not allowed`);
  expect(error.hint).toContain('deskmoot run "Repair deskmoot.yaml"');

  shop.next(
    "coder",
    "echo 'chekc: sh check.sh' > deskmoot.yaml",
    "echo 'check: sh check.sh' > deskmoot.yaml",
  );
  const run = await shop.json(["run", "Repair deskmoot.yaml", "--check", "sh check.sh"]);
  expect(await shop.land(run, "--accept", "Fine")).toMatchObject(refused("broken-policy"));
  await shop.again(run, "Spell it check");
  expect(await shop.land(run, "--accept", "Fine")).toMatchObject({ exit: 0 });
  expect(shop.repo.git("show", "main:deskmoot.yaml")).toBe(POLICY.trim());
});

test("links are followed inside the commit, and every way to change the file shows", async () => {
  const repo = scratch().repository({ "etc/real/policy.yaml": POLICY, "etc/real/other": "" });
  symlinkSync("real", join(repo.path, "etc/now"));
  symlinkSync("./etc/../etc/now/policy.yaml", join(repo.path, "deskmoot.yaml"));
  const base = commitAll(repo);
  expect(await readPolicyAt(repo.path, base)).toEqual({ shared: { check: ["sh check.sh"] } });

  const relink = (link, target) => () => {
    repo.git("rm", "--quiet", link);
    symlinkSync(target, join(repo.path, link));
  };
  const cases = [
    [() => repo.write({ "etc/real/other": "x", "etc/deskmoot.yaml": "x" }), []],
    [
      () => repo.write({ "etc/real/policy.yaml": "#".repeat(70_000) }),
      ["etc/real/policy.yaml"],
      "over the limit",
    ],
    [() => repo.git("rm", "deskmoot.yaml"), ["deskmoot.yaml"]],
    [() => repo.git("mv", "deskmoot.yaml", "Deskmoot.yml"), ["Deskmoot.yml", "deskmoot.yaml"], "reads only"],
    [relink("etc/now", "now"), ["etc/now"], "nor a link"],
    [relink("deskmoot.yaml", "../etc/real/policy.yaml"), ["deskmoot.yaml"], "nor a link"],
  ];
  for (const [change, paths, fault] of cases) {
    repo.git("reset", "--hard", base);
    change();
    const head = commitAll(repo);
    expect(await policyChanges(repo.path, base, head)).toEqual(paths);
    expect((await readPolicyAt(repo.path, head)).fault?.message).toEqual(
      fault && expect.stringContaining(fault),
    );
  }
});

test("the JSON Schema is current (npm run docs renews it)", () => {
  expect(readFileSync(POLICY_SCHEMA_FILE, "utf8")).toBe(policyJsonSchema());
});
