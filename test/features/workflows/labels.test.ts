import { expect, test } from "vitest";
import { workshop } from "./workshop.ts";

test("a label finds its run's file and inputs, and reaches the calls of a run: stage", async () => {
  const shop = workshop();
  shop.agents({ echo: "cat" });
  const deskmoot = `'${process.execPath}' '${shop.program()}'`;
  const call = `${deskmoot} agent ask echo Hello && ${deskmoot} board add Later`;
  shop.define([shop.noting("ask", call), shop.noting("gate", `test -f ${shop.root}/open`)], {
    inputs: { goal: null },
  });

  expect(await shop.run("--workflow mine")).toMatchObject({ error: { hint: "Did you mean --label?" } });
  expect(await shop.run("--label mine --input goal=this")).toMatchObject({ state: "failed" });
  expect(shop.ran()).toEqual(["ask", "gate"]);

  shop.write({ open: "" });
  expect(await shop.json("workflow run mine")).toMatchObject({ label: "mine", state: "done" });
  expect(shop.ran()).toEqual(["gate"]);
  const labelled = (await shop.cli("job list --workflow mine --json")).json;
  expect(labelled).toContainEqual(expect.objectContaining({ agent: "echo" }));
  expect(labelled).toContainEqual(expect.objectContaining({ title: "Later" }));
});

test("the board leaves out what is long finished or was reset, and its hint names the claimer", async () => {
  const shop = workshop();
  shop.define([shop.noting("only")]);
  const { root, stages } = await shop.run();
  const [{ job }] = stages;
  const file = `${shop.desk}/jobs/${root}/${job.slice(root.length + 1)}.yaml`;
  shop.write({ [file]: shop.read(file).replace(/^ended_at: .*/m, "ended_at: '2020-01-01T00:00:00.000Z'") });

  expect((await shop.cli("board list")).stdout).toBe(
    "1 finished over a day ago: deskmoot board list --all\n",
  );
  expect((await shop.cli("board list --all")).stdout).toContain(job);
  expect(await shop.json(`job kill ${root}`)).toMatchObject({ error: { code: "no-tree" } });

  await shop.cli("workflow reset demo");
  expect((await shop.cli("board list --json")).json).toEqual([]);

  await shop.run("--board");
  expect((await shop.cli("board claim --by main@shop")).stdout).toContain("--by main@shop --result");
});

test("doctor reads journals, forgotten memories and workflow files", async () => {
  const shop = workshop();
  shop.define([shop.noting("only")]);
  await shop.run();
  const files = [
    "workflows/journal/demo/N-1.yaml",
    "workflows/journal/demo/D-1.yaml",
    "memory/forgotten/N-1.yaml",
    "workflows/a.yaml",
  ];
  shop.write(Object.fromEntries(files.map((file) => [`${shop.desk}/${file}`, "a: ["])));

  const { status, stdout } = await shop.cli("doctor");
  expect(status).toBe(1);
  for (const file of files) expect(stdout).toContain(file);
});
