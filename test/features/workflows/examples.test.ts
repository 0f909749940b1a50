import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { workshop } from "./workshop.ts";

const run = (name) =>
  `workflow run ${fileURLToPath(new URL(`../../../examples/workflows/${name}.yaml`, import.meta.url))}`;

test("the feature example ends with one branch that holds the tested change, also after a reset", async () => {
  const w = workshop();
  const shop = w.repository({ "package.json": JSON.stringify({ scripts: { test: "test -e quiet.js" } }) });
  w.agents({
    claude: `[ "$DESKMOOT_ACTION" = review ] || exec echo "Write quiet.js"
      test -e quiet.js && echo '{"decision": "approved", "summary": "It is there."}'`,
    codex: `grep -q "Write quiet.js" && echo quiet > quiet.js && echo codex >> ${w.root}/ran; echo Written`,
  });
  const command = `${run("feature")} --input goal="Add a quiet flag"`;

  const { exit, branch, commit } = await w.json(command);
  expect(exit).toBe(0);
  expect(shop.git("show", `${branch}:quiet.js`)).toBe("quiet");
  expect(shop.git("branch", "--format=%(refname:short)").split("\n")).toEqual([branch, "main"]);
  expect(shop.exists("quiet.js")).toBe(false);

  shop.commit({ "other.txt": "" });
  expect(await w.json(command)).toMatchObject({ exit: 0, branch, commit });
  await w.cli("workflow reset feature --from review");
  expect(await w.json(command)).toMatchObject({ exit: 0, commit });
  expect(w.ran()).toEqual(["codex"]);
});

test("the audit example saves what was made of all three readings", async () => {
  const w = workshop();
  const shop = w.repository();
  w.agents({ claude: "grep '^## Result from' || echo nothing", codex: "echo nothing" });

  expect(await w.json(run("audit"))).toMatchObject({ exit: 0 });
  expect(shop.read("audit.md").match(/\w+$/gm)).toEqual(["security", "failures", "tests"]);
});

test("the release-notes example tags only once a person approves", async () => {
  const w = workshop();
  const shop = w.repository();
  shop.git("tag", "v1");
  shop.commit({ "a.txt": "" }, "Add coupons");
  w.agents({ claude: "echo '# News'; grep coupons" });

  expect(await w.json(`${run("release-notes")} --input since=v1 --input tag=v2`)).toMatchObject({ exit: 3 });
  expect(shop.git("tag")).toBe("v1");

  expect(await w.json("resume release-notes")).toMatchObject({ exit: 0 });
  expect(shop.git("tag", "--list", "--format=%(contents)", "v2")).toBe("# News\n- Add coupons");
});
