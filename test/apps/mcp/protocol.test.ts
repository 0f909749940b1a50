import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../../support/scratch.ts";

test.for([
  ["2024-11-05", { supportedProtocolVersions: ["2024-11-05"] }],
  ["2025-11-25", {}],
  ["2026-07-28", { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
])(
  "in version %s an unknown tool is a protocol error, and bad input a tool's",
  async ([version, options]) => {
    const world = scratch();
    const client = new Client({ name: "test", version: "1" }, options);
    const args = [world.program(), "mcp"];
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, cwd: world.home, env: world.env }),
    );
    onTestFinished(() => client.close());

    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain("task_list");
    await expect(client.callTool({ name: "nothing" })).rejects.toMatchObject({ code: -32602 });
    expect(await client.callTool({ name: "task_list", arguments: { ready: 3 } })).toMatchObject({
      isError: true,
    });
  },
);
