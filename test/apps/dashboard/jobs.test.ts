import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { filesNamed } from "../../agents/shop.ts";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";
import { expectAccessible, openDashboard } from "./support/dashboard.ts";

const event = (block) => JSON.stringify({ type: "assistant", message: { content: [block] } });

slowTest(
  "a job is found, its log is followed as it grows, and its failure and its time are shown",
  async () => {
    const world = scratch();
    world.repository();
    world.write({
      "first.txt": `${Array.from({ length: 60_000 }, (_, index) => `step ${index} of the work`).join("\n")}\n`,
      "secret.txt": "not for the dashboard",
    });
    world.agents({
      slow: `cd ${world.root}; cat first.txt
      until [ -e second.txt ]; do sleep 0.1; done; cat second.txt
      until [ -e stop ]; do sleep 0.1; done; echo 'The disk is full' >&2; exit 1`,
    });
    const run = world.start("run 'Tidy the shelves' --check true");
    // A page that opens sooner holds the log from an earlier line on.
    const printed = () => filesNamed(world, "stdout").map(world.read).join();
    await world.waitFor(() => printed().includes("step 59999 of"), "the agent's first output");
    const { page, visit } = await openDashboard("/jobs?q=shelves&state=running", { world });

    await page.locator(".jobs-title").click();
    const log = page.getByRole("log");
    await log.getByText("step 59999 of").waitFor();
    expect(await log.textContent()).not.toContain("step 50000 of");
    const path = new URL(page.url()).pathname;

    const said = event({ type: "text", text: "I will <b>test</b> it." });
    const called = event({ type: "tool_use", id: "1", name: "Bash", input: { command: "npm test" } });
    world.write({ "second.txt": `${said}\n${called}\n` });
    // What a command prints is all text, though it looks like another runtime's events.
    await log.getByText(said).waitFor();
    await log.getByText(called).waitFor();

    // Going back drops the end, so that the page holds a bounded part.
    for (const step of [52_000, 46_000, 41_000, 35_000, 29_000]) {
      await log.getByRole("button", { name: "Show earlier" }).click();
      await log.getByText(`step ${step} of`).waitFor();
    }
    expect(await log.textContent()).not.toContain("step 59999 of");
    await page.getByRole("button", { name: "Follow" }).click();
    await log.getByText(called).waitFor();

    await page.getByLabel("Raw").check();
    await log.getByText('"type":"tool_use"').waitFor();

    world.write({ stop: "" });
    await run.finished;
    await page.getByRole("heading", { name: "Why it failed" }).waitFor();
    expect(await page.locator(".job-way").textContent()).toContain("The disk is full");
    await page.getByRole("button", { name: "Retry", exact: true }).waitFor();
    const lane = page.locator('.lane[aria-current="true"]');
    await lane.locator(".stretch-failed").first().waitFor();
    expect(await lane.textContent()).toContain("cost unknown");
    await expectAccessible(page);

    const id = path.split("/").at(-1);
    const [root, key] = id.split(/\.(.*)/);
    const record = join(world.desk, "jobs", root, `${key}.yaml`);
    appendFileSync(record, `result: { log: ${join(world.root, "secret.txt")} }\n`);
    rmSync(join(world.desk, ".deskmoot/attempts", id), { recursive: true });
    await visit(path);
    await page.getByText("The log was cleared from this machine.").waitFor();
    expect(await page.content()).not.toContain("not for the dashboard");

    world.write({ [join(world.desk, ".deskmoot/machine")]: "another\n" });
    await visit(path);
    await page.getByText("The log is on the machine that ran this job").waitFor();
  },
);
