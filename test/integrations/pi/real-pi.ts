import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/** The real Pi in its RPC mode, which takes prompts and commands as the terminal does. */
export function startPi(world, { entry, extension, env = {}, args = [] }) {
  const argv = [...entry.args, "--mode", "rpc", "--extension", extension, ...args];
  const child = spawn(entry.executable, argv, { cwd: world.home, env: { ...world.env, ...env } });
  const events = [];
  let stderr = "";
  createInterface(child.stdout).on("line", (line) => events.push(JSON.parse(line)));
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });

  async function ask(command) {
    const id = `${Math.random()}`;
    child.stdin.write(`${JSON.stringify({ id, ...command })}\n`);
    const reply = await world.waitFor(() => events.find((event) => event.id === id) ?? child.exitCode);
    if (!reply.success) throw new Error(`Pi refused ${command.type}: ${reply.error ?? stderr}`);
    return reply.data;
  }

  return {
    child,
    events,
    ask,
    exited: once(child, "exit"),
    type: (message) => ask({ type: "prompt", message }),
    runs: () => events.filter(({ type }) => type === "agent_settled").length,
    warnings: () => events.filter(({ method }) => method === "notify").map(({ message }) => message),
  };
}
