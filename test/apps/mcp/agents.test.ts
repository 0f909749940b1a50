import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { inOrder } from "../../agents/model-server.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { DRIVER, MAIN, seatedShop } from "./seats.ts";

const task = "shop/cart";
const tool = (name, input = {}) => ({ call: `mcp__deskmoot__${name}`, input });

/** The arguments of one headless turn that has the server. */
const ARGUMENTS = {
  claude(_world, server) {
    const config = JSON.stringify({ mcpServers: { deskmoot: server } });
    return ["--mcp-config", config, "--allowedTools", "mcp__deskmoot", "-p", "Work."];
  },
  codex(world, { command, args }) {
    const table = `[mcp_servers.deskmoot]
command = ${JSON.stringify(command)}
args = ${JSON.stringify(args)}
required = true
default_tools_approval_mode = "approve"
`;
    appendFileSync(`${world.home}/.codex/config.toml`, table);
    return ["exec", "Work."];
  },
};

test.each(["claude", "codex"])(
  "the real %s reads its mail, is refused, and finishes a task",
  async (runtime) => {
    const { world, desk } = await seatedShop();
    await desk(`task add ${task} --title Cart --done-when Works --coordinator ${MAIN} --assignee ${DRIVER}`);
    const { id: thread } = await desk(`thread start --with ${MAIN},${DRIVER} --subject Cart`);
    const { id: message } = await desk(
      `post ${thread} --from ${MAIN} --expects-result --body 'Mind the tax.'`,
    );

    const { entry, exchanges } = await realAgent(
      world,
      runtime,
      inOrder(
        tool("inbox"),
        tool("task_start", { task }),
        tool("task_review", { task }),
        tool("task_prove", { task, item: 1, proof: "CI run 42" }),
        tool("task_review", { task }),
        tool("result", { thread, message, body: "In review." }),
        { say: "Done." },
      ),
    );
    const args = [world.program(), "mcp", "--root", world.desk, "--seat", DRIVER];
    const turn = ARGUMENTS[runtime](world, { command: process.execPath, args });
    const { status, stderr } = await world.spawn([entry.executable, ...entry.args, ...turn], { input: "" })
      .finished;
    expect(status, stderr).toBe(0);

    const { toolResults } = exchanges.at(-1).conversation;
    expect(toolResults[0]).toContain("Mind the tax.");
    expect(toolResults[2]).toContain("hint: deskmoot task prove");
    expect(await desk(`task open ${task}`)).toMatchObject({ status: "review" });
    expect(await desk(`inbox ${DRIVER}`)).toEqual([[]]);
    expect(await desk(`inbox ${MAIN}`)).toMatchObject([[{ message: { from: DRIVER, body: "In review." } }]]);
  },
);
