import { join } from "node:path";
import { expect, test } from "vitest";
import { DRIVER, staffedDesk } from "../features/status/staffed-desk.ts";
import { shopWith } from "../features/status/world.ts";
import { filledIn } from "../support/handover.ts";

test("a template is checked, recorded, shown and superseded once", async () => {
  const { cli, write, read, exists, root, seatFolder } = staffedDesk({});
  const record = (text) => cli(`handover ${DRIVER} --file - --json`, { input: text });
  const template = async () => filledIn((await cli(`handover ${DRIVER} --template`)).stdout);
  const file = join(seatFolder, "handover.yaml");

  const first = await template();
  write({ "first.txt": `\uFEFF${first.replaceAll("\n", "\r\n")}` });
  expect((await cli(`handover ${DRIVER} --check --file ${root}/first.txt`)).stdout).toContain("valid");
  expect(exists(file)).toBe(false);
  expect((await cli(`handover show ${DRIVER}`)).stderr).toContain("has no handover");

  const { handover_id } = (await record(first)).json;
  const stored = read(file);
  expect((await record(first)).status).toBe(0);
  expect((await cli(`handover show ${DRIVER}`)).stdout).toBe(first);

  const { error } = (await record(first.replace("Runtime:", "See that PR"))).json;
  expect(error.message.match(/line \d+: [a-z-]+/g)).toEqual([
    "line 1: reused-id",
    "line 1: wrong-supersedes",
    "line 2: missing-runtime",
    "line 2: vague-reference",
  ]);
  expect((await record(first + "x".repeat(200_000))).json.error.code).toBe("too-long");
  expect((await cli(`handover ${DRIVER} --check`)).status).toBe(2);
  expect(read(file)).toBe(stored);

  const second = await template();
  const rivals = [1, 2, 3, 4, 5, 6].map((number) =>
    second.replace(/handover-id \S+/, `handover-id h${number}`),
  );
  const winners = (await Promise.all(rivals.map(record))).filter(({ status }) => status === 0);
  expect(winners).toHaveLength(1);
  expect(winners[0].json.supersedes).toBe(handover_id);
  expect((await cli(`handover show ${DRIVER}`)).stdout).toBe(winners[0].json.text);
});

test("a headless driver that takes the seat reads its handover", async () => {
  const { cli, read, home } = shopWith(`cat > "$HOME/prompt"; echo fixed >> fix.txt`);
  const { project, task } = (await cli("run 'Fix it' --check true --json")).json;
  const { assignee } = (await cli(`task open ${project} ${task} --json`)).json;

  const { stdout } = await cli(`handover ${assignee} --template`);
  await cli(`handover ${assignee} --file -`, { input: `${filledIn(stdout)}Mind the flaky cart test.\n` });
  await cli(`run --task ${project}/${task} 'Once more'`);
  expect(read(join(home, "prompt"))).toContain("Mind the flaky cart test.");
});
