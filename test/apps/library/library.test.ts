import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bundleLibrary, PROJECT_ROOT } from "../../../scripts/bundle.mjs";
import { scriptedShop } from "../../features/run/scripted-shop.ts";
import { compile } from "./compile.ts";

const projectFile = (path) => readFileSync(join(PROJECT_ROOT, path), "utf8");

/** A shop whose folder above has the built package installed. */
async function shopWithLibrary() {
  const shop = scriptedShop({ files: { "README.md": "A shop.\n" } });
  const installed = join(shop.root, "node_modules/deskmoot");
  shop.write({ [join(installed, "package.json")]: projectFile("package.json") });
  await bundleLibrary(join(installed, "dist"));
  symlinkSync(shop.program(), join(installed, "dist/deskmoot.js"));
  symlinkSync(join(PROJECT_ROOT, "node_modules"), join(installed, "node_modules"));

  shop.agents({
    coder:
      'if [ $DESKMOOT_ACTION = implement ]; then echo "fixed in $DESKMOOT_JOB" > limit.txt; fi; echo "coder read: $(cat)"',
    critic: `if [ $DESKMOOT_ACTION = review ]; then echo '{"decision":"approved"}'; else echo "critic read: $(cat)"; fi`,
  });
  return { ...shop, node: (file) => shop.spawn([process.execPath, join(shop.root, file)]).finished };
}

const WRONG = `import { defineWorkflow } from "deskmoot";
defineWorkflow({ name: "w", stages: [
  { name: "plan", run: "x", from: ["spec.md", "./README", "test"] },
  { name: "test", run: "x", from: "plann" },
  { name: "ship", run: "x", from: ["plan", "tset"] },
  { name: "both", run: "x", agent: "coder", title: "y" },
] });
`;

test("the manual's examples compile and print what it says, and a wrong stage name does not compile", async () => {
  const shop = await shopWithLibrary();
  const examples = [...projectFile("docs/reference/library.md").matchAll(/^```ts\n(.*?)^```/gms)].map(
    ([, code]) => code,
  );
  const files = Object.fromEntries(examples.map((code, index) => [`example-${index}.mts`, code]));
  shop.write({ ...files, "wrong.mts": WRONG });

  const complaints = await compile(shop, shop.root, [...Object.keys(files), "wrong.mts"]);
  expect(complaints.match(/^\S+\(\d+/gm), complaints).toEqual(["wrong.mts(4", "wrong.mts(5", "wrong.mts(6"]);
  expect(complaints).toContain(`Did you mean '"plan"'?`);

  expect(examples).toHaveLength(7);
  for (const [index, code] of examples.entries()) {
    if (code.includes("driver.cart@shop")) {
      await shop.cli("spawn shop main main");
      await shop.cli("spawn shop driver cart");
    }
    const { stdout, stderr, status } = await shop.node(`example-${index}.mjs`);
    const promised = [...code.matchAll(/\/\/ → (.*\n)/g)].map(([, line]) => line).join("");

    expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: promised });
    expect(stderr === "").toBe(!code.includes("onProgress"));
  }
});

test("a program gets refusals, can abort and detach, and keeps its process to itself", async () => {
  const shop = await shopWithLibrary();
  shop.write({
    "shop/hold.yaml": "stages: [{ name: wait, run: 'test -e go || sleep 600' }]",
    "story.mjs": `import { writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { openDesk, pipe, Refusal } from "deskmoot";

const desk = openDesk();
const refusal = (call) => call.then(() => "none", (error) => error instanceof Refusal && error.code + ": " + error.message);
const seen = {
  piped: await pipe(["coder", "critic"], "Why?", { input: "-" }),
  nothingReady: (await desk.board.claim({ by: "me" })) ?? "undefined",
  refusals: [
    await refusal(desk.board.add("a", { priorty: 1 })),
    await refusal(desk.board.add("a", { priority: 9 })),
    await refusal(desk.run("a", { merge: "no" })),
    await refusal(desk.workflows.run({ name: "a", stages: [{ name: "b", agent: "codr", title: "c" }] })),
    await refusal(openDesk({ root: "/nowhere" }).tasks.list()),
  ],
};

const stop = new AbortController();
const stoppable = openDesk({ signal: stop.signal, onProgress: ({ kind }) => kind === "started" && stop.abort() });
seen.aborted = (await stoppable.workflows.run("hold")).state;

writeFileSync("go", "");
await desk.workflows.run("hold.yaml", { detach: true });
while ((seen.detached = (await desk.workflows.status("hold")).state) === "running") await setTimeout(50);

seen.handlers = process.listenerCount("SIGINT") + process.listenerCount("SIGTERM");
console.log(JSON.stringify(seen));
`,
  });

  const { stdout, stderr } = await shop.node("story.mjs");
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({
    piped: expect.stringMatching(/^critic read: .*coder read: .*Why\?.*-/s),
    nothingReady: "undefined",
    refusals: [
      "usage: There is no option priorty here.",
      'usage: priority must be a whole number from 1 to 5, not "9".',
      "usage: merge must be true or false.",
      'invalid-workflow: The workflow has a fault:\n  stages[0].agent: Unknown agent "codr". Did you mean "coder"?',
      "no-desk: There is no Desk at /nowhere.",
    ],
    aborted: "interrupted",
    detached: "done",
    handlers: 0,
  });
});
