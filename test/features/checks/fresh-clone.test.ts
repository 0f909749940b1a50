import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { size } from "../../support/size.ts";
import { scriptedShop } from "../run/scripted-shop.ts";

// Whatever came before, Deskmoot's verdict on a commit must be that of a fresh clone.

const manifest = (fields) => JSON.stringify({ name: "shop", version: "1.0.0", ...fields });
const lockfile = (packages = {}) =>
  JSON.stringify({ name: "shop", lockfileVersion: 3, packages: { "": { name: "shop" }, ...packages } });

// Read as data, since a change to a script of the check would wait for a person.
const EXTRA = `text=$(cat extra) && eval "$text"`;

const PROJECTS = {
  "builds at install": {
    files: {
      ".gitignore": "dist\nnode_modules\n",
      "package.json": manifest({
        scripts: { prepare: "mkdir -p dist && cp src/* dist/", test: "sh check.sh" },
      }),
      "package-lock.json": lockfile(),
      "src/app": "sound\n",
      "check.sh": `grep -q sound dist/app && ${EXTRA}\n`,
    },
    setup: "npm ci",
    check: "npm test",
    scratch: "dist",
  },
  "writes into its dependencies": {
    files: {
      ".gitignore": "node_modules\n",
      "package.json": manifest({ scripts: { test: "sh check.sh" } }),
      "package-lock.json": lockfile(),
      "src/app": "sound\n",
      "check.sh": `mkdir -p node_modules/dep && ${EXTRA} && grep -q sound src/app\n`,
    },
    setup: "npm ci",
    check: "npm test",
    scratch: "node_modules/dep",
  },
  "has a setup that cannot be repeated": {
    files: {
      ".gitignore": ".venv\n",
      "src/app": "sound\n",
      "check.sh": `grep -q sound .venv/app && ${EXTRA}\n`,
    },
    setup: "mkdir .venv && cp src/* .venv/",
    check: "sh check.sh",
    scratch: ".venv",
    isGiven: true,
  },
};

/** What a driver may do. `scratch` is an ignored folder that the project's check can reach. */
const TASKS = {
  sound: () => "echo sound > src/app; echo true > extra",
  broken: () => "echo broken > src/app",
  "leaves a file and fails": (scratch) => `echo 'touch ${scratch}/left; false' > extra`,
  "leaves a file and passes": (scratch) => `echo 'touch ${scratch}/left' > extra`,
  "needs that file": (scratch) =>
    `mkdir -p ${scratch}; touch ${scratch}/left; echo 'test -f ${scratch}/left' > extra`,
  "minds that file": (scratch) => `echo 'test ! -f ${scratch}/left' > extra`,
  "removes the source": () => "mv src/app src/moved",
  "links to its own worktree": (scratch) =>
    `mkdir -p ${scratch}; echo true > ${scratch}/mine; rm extra; ln -s "$PWD/${scratch}/mine" extra`,
};

const FIRST = "leaves a file and fails";

const samples = fc.sample(fc.shuffledSubarray(Object.keys(TASKS), { minLength: 6, maxLength: 6 }), {
  seed: Number(process.env.DESKMOOT_TEST_SEED ?? 14),
  numRuns: Object.keys(PROJECTS).length,
});
const sequences = samples.map((tasks) =>
  size({ usual: tasks.filter((task) => task !== FIRST).slice(0, 4), full: tasks }),
);

test.each(Object.keys(PROJECTS).map((name, index) => [name, sequences[index]]))(
  "a project that %s gets a fresh clone's verdict on every task",
  async (name, sequence) => {
    const { files, setup, check, scratch, isGiven } = PROJECTS[name];
    const shop = scriptedShop({ files: { ...files, extra: "true\n" } });
    const flags = isGiven ? ["--setup", setup, "--check", check] : [];
    const [verdicts, expected] = [[], []];

    for (const [index, task] of [FIRST, ...sequence].entries()) {
      const script = `echo ${index} > note.md; ${TASKS[task](scratch)}`;
      // The second script is for a turn that only hears of files that were left out.
      shop.next("coder", script, "true");
      const run = await shop.json(["run", `Task ${index}`, ...flags, "--merge", "--rounds", "1"]);
      verdicts.push([task, run.outcome]);
      if (run.outcome !== "merged") await shop.cli(["task", "discard", run.project, run.task]);

      const clone = join(shop.root, `clone-${index}`);
      const fresh = `git clone -q . ${clone} && cd ${clone} && git checkout -q ${run.commit} && ${setup} && ${check}`;
      const { status } = await shop.spawn(["sh", "-c", fresh]).finished;
      expected.push([task, status === 0 ? "merged" : "failed"]);
    }

    expect(verdicts).toEqual(expected);
    expect(new Set(expected.map(([, outcome]) => outcome)).size).toBe(2);
  },
  300_000,
);
