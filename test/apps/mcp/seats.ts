import { appendFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";

export const MAIN = "main@shop";
export const DRIVER = "driver.cart@shop";

/** A project with a main seat and a driver. `desk` runs a command line that must succeed. */
export async function seatedShop() {
  const world = scratch();
  const repository = world.repository();
  const call = inProcess(world);
  async function desk(line) {
    const { error, output } = await call(line);
    expect(error).toBeUndefined();
    return output;
  }

  world.write({ [`${world.desk}/desk.yaml`]: "desk: desk\n" });
  await desk("project init shop");
  await desk(`project configure shop --repository ${repository.path} --worktree-root ${world.root}/trees`);
  appendFileSync(`${world.desk}/work/shop/project.yaml`, "check: test -f price.txt\n");
  await desk("spawn shop main main");
  await desk("spawn shop driver cart");
  return { world, repository, desk };
}

/** The SDK's client, talking to the built program. */
export async function connect(world, seat?: string, env = {}) {
  const client = new Client({ name: "test", version: "1" });
  const args = [world.program(), "mcp", ...(seat ? ["--seat", seat] : [])];
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args,
      cwd: world.home,
      env: { ...world.env, ...env },
    }),
  );
  onTestFinished(() => client.close());

  async function ask(name, given, options, fails) {
    const { content, isError = false } = await client.callTool({ name, arguments: given }, options);
    expect(isError, content[0].text).toBe(fails);
    return content[0].text;
  }

  return {
    client,
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    call: (name, given = {}, options = undefined) => ask(name, given, options, false),
    refusal: (name, given = {}) => ask(name, given, undefined, true),
  };
}
