import { expect, test } from "vitest";
import { slowTest } from "../support/size.ts";
import { pinned, shopWith } from "./shop.ts";

const wants42 = (name) => `require("node:assert").equal(require("${name}"), 42);\n`;

/** Only one member has tests. They watch, and load what the other member builds. */
const workspace = (range) => ({
  "package.json": { private: true, workspaces: ["packages/*"] },
  "packages/rates/package.json": {
    name: "rates",
    version: "1.0.0",
    main: "dist/index.js",
    scripts: { build: "mkdir -p dist && cp source.js dist/index.js" },
  },
  "packages/rates/source.js": "module.exports = 41;\n",
  "packages/cart/package.json": {
    name: "cart",
    version: "1.0.0",
    dependencies: { rates: range },
    scripts: { test: "node --test --watch" },
  },
  "packages/cart/cart.test.js": wants42("rates"),
});

test.each([
  ["npm", {}, workspace("1.0.0")],
  [
    "pnpm",
    { pnpm: pinned("pnpm/bin/pnpm.cjs") },
    { ...workspace("workspace:*"), "pnpm-workspace.yaml": "packages: [packages/*]\n" },
  ],
  [
    "Yarn 1",
    { yarn: pinned("yarn/bin/yarn.js") },
    {
      ...workspace("1.0.0"),
      "yarn.lock": "# yarn lockfile v1\n",
      ".yarnrc": "disable-self-update-check true\n",
    },
  ],
  [
    "Yarn 4",
    { yarn: pinned("@yarnpkg/cli-dist/bin/yarn.js") },
    { ...workspace("workspace:*"), ".yarnrc.yml": "enableTelemetry: false\nenableNetwork: false\n" },
  ],
])(
  "%s: a member's change is built, and tested once with the whole workspace",
  async (_, tools, files) => {
    const shop = shopWith(files, tools);
    await shop.landsOnlyTheFix("packages/rates/source.js", "packages/rates");
    expect(shop.repo.git("diff", "--name-only", "HEAD^", "HEAD").trim()).toBe("packages/rates/source.js");
  },
  180_000,
);

const WEB = {
  "apps/web/package.json": { scripts: { test: "node test.js" } },
  "apps/web/test.js": wants42("./src/rate.js"),
  "apps/web/tests/package.json": { scripts: { test: "false" } },
  "apps/web/src/rate.js": "module.exports = 41;\n",
};
const FIX = "echo 'module.exports = 42' > apps/web/src/rate.js";

test("a task keeps the folder that it was started in, and the check there is guarded", async () => {
  const shop = shopWith({ ...WEB, "apps/api/package.json": { scripts: { test: "false" } } });
  expect((await shop.from("", ["run", "Fix it"])).error.message).toContain(
    "several projects (apps/api, apps/web)",
  );

  const ready = await shop.deliver(FIX, "apps/web/tests");
  expect(ready).toMatchObject({ outcome: "ready", stderr: expect.stringContaining("Folder: apps/web") });
  shop.repo.commit({ "notes.md": "" });
  expect(await shop.from("apps/api", ["task", "land", ready.project, ready.task])).toMatchObject({
    outcome: "merged",
  });

  const cheat = `echo '{"scripts":{"test":"true"}}' > apps/web/package.json`;
  const cheated = await shop.deliver(cheat, "apps/web", "--merge");
  expect(cheated.outcome).not.toBe("merged");
  expect(cheated.reason).toContain("script in apps/web/package.json was changed");
});

slowTest(
  "the only project below the top is found, and the commands of project.yaml stay in its own folder",
  async () => {
    const shop = shopWith(WEB);
    const run = await shop.deliver(FIX, "", "--merge");
    expect([run.outcome, shop.task(run).run.folder]).toEqual(["merged", "apps/web"]);

    const set = (fields) => shop.amend(`${run.project}/project.yaml`, fields);
    const note = (...flags) => shop.deliver("date >> notes.md", "apps/web", ...flags);
    set({ check: "test -f apps/web/test.js", setup: "cp apps/web/test.js made" });
    expect(await note()).toMatchObject({ outcome: "ready" });
    expect(await note("--check", "cmp test.js ../../made")).toMatchObject({ outcome: "ready" });

    set({ folder: "./apps/web/", check: "node test.js", setup: "" });
    expect(await note()).toMatchObject({ outcome: "ready" });
    set({ folder: "apps/gone" });
    expect(await note()).toMatchObject({ error: { code: "no-folder" } });
  },
  120_000,
);
