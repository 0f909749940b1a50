import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { standInJev } from "./stand-in.ts";

const TASK = "work/shop/tasks/retry.yaml";
const FOCUS = "focus-check shop retry --action 'Add a plugin system'";

async function shopWithTask() {
  const world = scratch();
  world.repository({ ".gitignore": ".env\n", "retry.js": "retry();\n" });
  world.write({ "shop/.env": "PRIVATE" });
  world.agents({ strong: "exit 1" });
  for (const line of [
    "project init shop",
    `project configure shop --repository ${world.root}/shop`,
    "spawn shop main main",
    "task add shop retry --title 'Retry once' --coordinator main@shop --done-when 'One retry'",
  ]) {
    const { status, stderr } = await world.cli(line);
    expect(status, stderr).toBe(0);
  }
  return world;
}

test("scout sends the start of each file, and nothing of an ignored one by any path", async () => {
  const world = scratch();
  const jev = await standInJev(world);
  const shop = world.repository({
    ".gitignore": ".env\nvendor/\n*.pem\n",
    "a.js": "🙂".repeat(7000),
    "b.js": "",
  });
  world.repository({ "lib.js": "PRIVATE" }, { name: "shop/vendor/lib" });
  world.write({
    "shop/.env": "PRIVATE",
    "shop/:x[1].pem": "PRIVATE",
    "shop/.git/note": "PRIVATE",
    far: "PRIVATE",
  });
  for (const [link, target] of Object.entries({ link: ".env", folder: "vendor", out: "../far" }))
    symlinkSync(target, join(shop.path, link));

  const hidden = [".env", "link", ":x[1].pem", "vendor/lib/lib.js", "folder/lib/lib.js", ".git/note"];
  const paths = ["a.js", "b.js", "out", ...hidden].flatMap((path) => ["--path", path]);
  jev.answer({ candidate_1: ["not_relevant", 0.6] });
  const { json } = await world.cli([
    "scout",
    "--goal",
    "Retry",
    "--question",
    "Is it tested?",
    ...paths,
    "--json",
  ]);

  expect(json).toEqual({
    available: true,
    judged_by: "jev",
    model: "jev-stand-in",
    results: [
      { path: "a.js", relevance: "relevant", confidence: 0.9 },
      { path: "b.js", relevance: "not_relevant", confidence: 0.6 },
      expect.objectContaining({ path: "out", withheld: "linked-outside" }),
      ...hidden.map((path) => expect.objectContaining({ path, withheld: "ignored" })),
    ],
  });
  expect(jev.requests[0].state.candidates.candidate_0.content).toBe("🙂".repeat(6000));
  expect(jev.requests[0].questions.candidate_0.instructions).toContain("Is it tested?");

  const fromOutside = await world.cli("scout --goal Retry --path shop/link", { cwd: world.root });
  expect(fromOutside.stdout).toBe(
    "relevant  0.90  shop/link (by name only: Git ignores it)\n\nJudged by Jev (jev-stand-in).\n",
  );
  expect(JSON.stringify(jev.requests)).not.toContain("PRIVATE");
  expect(world.exists(world.desk)).toBe(false);
});

test("bad input is refused before anything is sent", async () => {
  const world = scratch();
  const jev = await standInJev(world);
  world.repository({ "src/a.js": "" });
  const many = Array.from({ length: 101 }, (_, index) => `--path f${index}`).join(" ");

  expect((await world.cli("scout --goal g --path gone")).stderr).toContain("There is no file gone.");
  expect((await world.cli("scout --goal g --path src")).stderr).toContain("src is not a regular file.");
  for (const line of ["scout --goal ' ' --path src/a.js", "scout --goal g", `scout --goal g ${many}`])
    expect((await world.cli(line)).status).toBe(2);
  expect(jev.requests).toEqual([]);
});

test("focus-check is advice: it changes no task, and a failure of Jev is no error", async () => {
  const world = await shopWithTask();
  const jev = await standInJev(world);
  const before = world.read(join(world.desk, TASK));

  jev.answer({ scope: ["SPECULATIVE", 0.5] });
  expect((await world.cli(FOCUS)).stdout).toBe(
    "SPECULATIVE (confidence 0.50)\nJudged by Jev (jev-stand-in).\n",
  );
  expect(jev.requests[0].state).toEqual({
    task: { title: "Retry once", criteria: ["One retry"] },
    action: "Add a plugin system",
  });

  jev.answer({ scope: "APPROVE" });
  expect((await world.cli(`${FOCUS} --json`)).json.judgment).toBe("USEFUL_BUT_NOT_REQUIRED");

  jev.fail({ status: 500 });
  const failed = await world.cli(`${FOCUS} --json`);
  expect(failed).toMatchObject({ status: 0, stderr: "" });
  expect(failed.json).toEqual({ available: false, reason: "Jev failed (HTTP 500)." });
  expect(world.read(join(world.desk, TASK))).toBe(before);

  world.write({ [join(world.desk, TASK)]: `${before}body: ${"a".repeat(7000)}\n` });
  expect((await world.cli(FOCUS)).stderr).toContain("its text was cut");
  expect(jev.requests.at(-1).state.task.body).toBe(`${"a".repeat(6000)}\n[1000 more characters]`);
});

test("with no key the weakest agent judges, and is named", async () => {
  const world = await shopWithTask();
  const jev = await standInJev(world);
  delete world.env.TYPESAFE_API_KEY;
  const before = world.read(join(world.desk, TASK));

  const relevant = { choice: "relevant", confidence: 0.8 };
  const answers = {
    candidate_0: relevant,
    candidate_1: relevant,
    scope: { choice: "REQUIRED", confidence: 1 },
  };
  const weak = `cat > ${world.root}/prompt; echo 'I think: ${JSON.stringify({ answers })}'`;
  world.agents({ strong: "exit 1", weak });

  const scouted = await world.cli("scout --goal Retry --path retry.js --path .env --json");
  expect(scouted.json).toMatchObject({
    judged_by: "agent",
    model: "weak",
    results: [{ confidence: 0.8 }, {}],
  });
  expect(world.read("prompt")).toContain("retry();");
  expect(world.read("prompt")).not.toContain("PRIVATE");
  expect((await world.cli(FOCUS)).stdout).toBe(
    "REQUIRED (confidence 1.00)\nJudged by the agent weak. There is no TypeSafe key.\n",
  );

  for (const script of ["cat", "exit 1"]) {
    world.agents({ weak: script });
    expect(await world.cli(`${FOCUS} --json`)).toMatchObject({ status: 0, json: { available: false } });
  }
  expect(jev.requests).toEqual([]);
  expect(world.read(join(world.desk, TASK))).toBe(before);
});

test("with neither a key nor an agent there is no judgment, and no error", async () => {
  const world = scratch();
  world.repository();

  const { status, stdout } = await world.cli("scout --goal Retry --path README.md");
  expect(status).toBe(0);
  expect(stdout).toContain("No judgment. There is no TypeSafe key. No coding agent is installed.");
});
