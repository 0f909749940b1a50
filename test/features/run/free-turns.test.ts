import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { slowTest } from "../../support/size.ts";
import { CHECK, decide, FIX, scriptedShop } from "./scripted-shop.ts";

function hook(shop, name, script) {
  shop.repo.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(`${shop.repo.path}/.git/hooks/${name}`, 0o755);
}

test("the driver's closing words of every round reach the reviewer, the summary and the JSON", async () => {
  const shop = scriptedShop();
  const warning = "This is a guess; run a migration first.";
  shop.next("coder", `echo broken > limit.txt; echo '${warning}'; ${decide("implemented", "Set it.")}`, FIX);
  const { stdout } = await shop.cli(["run", "Fix the limit", ...CHECK]);
  expect(stdout).toMatch(/notes +This is a guess; run a migration first\.\n +Set it\./);
  expect(shop.heard("critic")).toContain(`or a verdict.\n\n\`\`\`\n${warning}\nSet it.\n\`\`\``);

  shop.next("coder", `${FIX}; echo 'Untested.'`);
  expect(await shop.run()).toMatchObject({ outcome: "ready", notes: "Untested." });
});

slowTest(
  "tasks that all add to one file resolve one after the other, once each and at no round",
  async () => {
    const shop = scriptedShop({ files: { "CHANGELOG.md": "# Changes\n" } });
    const names = ["one", "two", "three", "four"];
    shop.agents({
      coder: `echo >> ${shop.root}/calls
if grep -q '^<<<<' CHANGELOG.md; then grep -v '^[<=>|]' CHANGELOG.md > new; mv new CHANGELOG.md; exit; fi
echo "- $DESKMOOT_JOB" >> CHANGELOG.md
until [ $(wc -l < ${shop.root}/calls) -ge ${names.length} ]; do sleep 0.05; done`,
      critic: decide("approved"),
    });
    await shop.cli(["run", "Register", "--check", "true", "--agent", "critic", "--rounds", "1"]);

    const runs = await Promise.all(
      names.map((name) => shop.json(["run", `Add ${name}`, ...CHECK, "--merge", "--rounds", "1"])),
    );
    expect(runs.map(({ outcome }) => outcome)).toEqual(names.map(() => "merged"));
    expect(runs.map(({ rounds }) => rounds).sort()).toEqual([1, 2, 2, 2]);
    expect(shop.repo.read("CHANGELOG.md").match(/^- /gm)).toHaveLength(names.length);
  },
);

test("a hook whose program is missing pauses the run, and the work is committed once it is there", async () => {
  const shop = scriptedShop();
  hook(shop, "pre-commit", "absent-formatter");
  const run = await shop.run("--rounds", "1");
  expect(run).toMatchObject({ outcome: "paused", reason: expect.stringContaining("absent-formatter") });

  hook(shop, "pre-commit", "true");
  expect(await shop.json(["resume", run.root])).toMatchObject({ outcome: "ready", rounds: 1 });
});

test("the driver hears once of ignored files, and those that stay out are named to all", async () => {
  const shop = scriptedShop({ files: { ".gitignore": "lib/\n*.draft\n" } });
  shop.next(
    "coder",
    "mkdir -p web/lib; echo rate > web/lib/rates.js; echo idea > plan.draft; echo 'A guess.'",
    "echo '*.draft' > .gitignore; echo 'Stop ignoring web/lib'",
  );
  const run = await shop.run("--rounds", "1", "--merge");

  expect(run).toMatchObject({ outcome: "merged", left_out: [{ paths: ["plan.draft"] }] });
  expect([shop.turns("coder"), run.notes]).toEqual([2, "A guess.\n\nStop ignoring web/lib"]);
  expect(shop.heard("coder")).toContain("web/lib/rates.js");
  expect(shop.heard("critic")).toMatch(/will not land.*plan\.draft/s);
  expect(shop.repo.read("web/lib/rates.js")).toBe("rate\n");
  expect(shop.read(`${run.left_out[0].copy}/plan.draft`)).toBe("idea\n");
});

test("a refused subject is asked of the driver, then of a person, at no round", async () => {
  const shop = scriptedShop();
  hook(shop, "commit-msg", `grep -q '^SHOP-7 ' "$1" || { echo 'Begin with the ticket.'; exit 1; }`);
  const run = await shop.run("--rounds", "1");
  expect(run).toMatchObject({ outcome: "paused", hint: `deskmoot resume ${run.root} continue "<subject>"` });
  expect([shop.turns("coder"), shop.heard("coder")]).toEqual([2, expect.stringContaining("the ticket")]);

  const resumed = await shop.json(["resume", run.root, "continue", "SHOP-7 Fix it"]);
  expect(resumed).toMatchObject({ outcome: "ready", rounds: 2 });
  expect(shop.repo.git("log", "-1", "--format=%s", resumed.branch)).toBe("SHOP-7 Fix it");

  shop.next("coder", FIX, "echo 'SHOP-7 Mend the limit'");
  const mended = await shop.run("--rounds", "1");
  expect(shop.repo.git("log", "-1", "--format=%s", mended.branch)).toBe("SHOP-7 Mend the limit");
});
