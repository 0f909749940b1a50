import { rmSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { serve } from "../../test/apps/dashboard/support/serve.ts";
import { wordsOf } from "../../test/support/world.ts";
import type { Bench } from "../bench.ts";
import { fillBusyDesk, labelOf } from "../busy-desk.ts";
import { megabytesOf, memoryRow, type Row } from "../measure.ts";
import { DRIVER } from "../tasks.ts";

const QUERIES = `attention/overview galaxy/hubs workflows/list workflows/log?label=${labelOf(1)} tasks/board
  tasks/detail?project=shop&id=bug-3 jobs/list jobs/list?q=totals seats/list seats/show?address=main@shop threads/list`;
const TOOLS = ["task_list", "job_list", "thread_list", "workflow_list", "address_book", "open"];

/** Those that read many records. The last ones change the Desk. */
const commandsFor = (task: string) => [
  "task list",
  "task list --json",
  "status",
  "status --all",
  "status --all --json",
  "status project shop",
  "status task shop bug-3",
  `status seat ${DRIVER}`,
  "open main@shop",
  "seat list",
  "address-book",
  "thread list",
  `inbox ${DRIVER}`,
  "job list",
  "job list --json",
  "events",
  "board",
  "workflow list",
  `workflow show ${labelOf(1)}`,
  `workflow export ${labelOf(1)} --out ../workflow.html`,
  `task export shop ${task} --out ../task.html`,
  "memory list",
  "memory search coupon totals",
  "doctor",
  "gc --dry-run",
  "resume",
  "run 'Fix the coupons' --check true --merge",
];

export default async function memory(bench: Bench): Promise<Row[]> {
  const { repository, task } = await fillBusyDesk(bench);

  async function coldAndWarm(name: string, peak: () => number | Promise<number>): Promise<Row> {
    rmSync(join(bench.desk, ".deskmoot/index"), { recursive: true, force: true });
    const [cold, warm] = [await peak(), await peak()];
    return memoryRow(
      name,
      `no index ${cold.toFixed(0)} MB, warm ${warm.toFixed(0)} MB`,
      Math.max(cold, warm),
    );
  }

  const rows: Row[] = [];
  for (const line of commandsFor(task)) {
    const argv = [bench.program(), ...wordsOf(line)];
    rows.push(
      await coldAndWarm(line.replace(/ --out.*/, ""), () => bench.measure(argv, repository).megabytes),
    );
  }
  rows.push(await coldAndWarm("dashboard, each page three times", () => dashboardPeak(bench)));
  rows.push(await coldAndWarm("mcp, each listing three times", () => mcpPeak(bench)));
  return [...rows, ...syncRows(bench)];
}

function thrice(names: string[]): string[] {
  return [...names, ...names, ...names];
}

async function dashboardPeak(bench: Bench): Promise<number> {
  const server = await serve(bench, bench.desk);
  const headers = { Authorization: `Bearer ${new URLSearchParams(server.url.hash.slice(1)).get("token")}` };

  for (const query of thrice(QUERIES.split(/\s+/))) {
    const response = await fetch(new URL(`/api/${query}`, server.url), { headers });
    const body = await response.text();
    if (!response.ok) throw new Error(`The dashboard answered ${query} with ${body}`);
  }

  const peak = megabytesOf(server.pid);
  server.kill();
  await server.finished;
  return peak;
}

async function mcpPeak(bench: Bench): Promise<number> {
  const client = new Client({ name: "bench", version: "1" });
  const args = ["mcp", "--seat", "main@shop"];
  const transport = new StdioClientTransport({
    command: bench.program(),
    args,
    cwd: bench.home,
    env: bench.env,
  });
  await client.connect(transport);

  try {
    for (const name of thrice(TOOLS)) {
      const { isError, content } = await client.callTool({ name, arguments: {} });
      if (isError) throw new Error(`The MCP server answered ${name} with ${JSON.stringify(content)}`);
    }
    return megabytesOf(Number(transport.pid));
  } finally {
    await client.close();
  }
}

/** These figures include the Git processes that `sync` starts. */
function syncRows(bench: Bench): Row[] {
  const [remote, clone] = [join(bench.root, "remote.git"), join(bench.root, "clone")];
  const cli = (desk: string, line: string) => bench.measure([bench.program(), ...wordsOf(line)], desk);
  const sync = (name: string, desk: string) => memoryRow(name, "one run", cli(desk, "sync").megabytes);

  bench.time(["git", "init", "--bare", "--initial-branch=main", remote]);
  cli(bench.desk, "init . --git");
  bench.time(["git", "remote", "add", "origin", remote], bench.desk);
  const first = sync("sync, the first", bench.desk);

  bench.time(["git", "clone", remote, clone]);
  cli(clone, "task amend shop bug-0 --title Theirs");
  cli(bench.desk, "task amend shop bug-4 --title Ours");
  return [first, sync("sync, sending a change", clone), sync("sync, merging a change", bench.desk)];
}
