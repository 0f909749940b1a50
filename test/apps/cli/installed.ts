// What an installed copy must be able to do. `program` is the command that npm linked.
import { join } from "node:path";
import { expect } from "vitest";
import { realAgent } from "../../agents/real-agent.ts";
import { startPi } from "../../integrations/pi/real-pi.ts";
import { compile } from "../library/compile.ts";

const USE_OF_LIBRARY = `import { createRequire } from "node:module";
import { defineWorkflow, openDesk } from "deskmoot";

const { state } = await openDesk().workflows.run(defineWorkflow({ name: "a", stages: [{ name: "b", run: "true" }] }));
console.log(state, createRequire(import.meta.url)("deskmoot/schemas/workflow.json").title);
`;

const run = (world, argv, options = {}) => world.spawn(argv, options).finished;

export async function expectMainJob(program, world) {
  const shop = world.repository();
  const cwd = shop.path;
  world.agents({
    coder: "echo fixed > fix.txt",
    critic: `echo '{"decision": "approved", "summary": "Fine."}'`,
  });

  const job = await run(
    world,
    [program, "run", "Fix it", "--check", "test -s fix.txt", "--merge", "--json"],
    { cwd },
  );
  expect(job.json, job.stderr).toMatchObject({ outcome: "merged" });
  expect(job.stderr).not.toContain("(node:");
  expect(shop.read("fix.txt")).toBe("fixed\n");

  // Editing a commented file needs the YAML editor, which is bundled apart.
  const project = join(world.desk, "work/shop/project.yaml");
  world.write({ [project]: `# Ours.\n${world.read(project)}` });
  await run(world, [program, "project", "configure", "shop", "--worktree-root", join(world.root, "trees")]);
  expect(world.read(project)).toMatch(/^# Ours\..*trees/s);
}

/** After the main job. This command also sets V8 flags, and a Node.js that lacked one would say so on stderr. */
export async function expectDashboard(program, { spawn, waitFor }) {
  const server = spawn([program, "dashboard"]);
  const url = await waitFor(() => /^http\S+(?=\n)/.exec(server.stdout)?.[0]);
  const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text());
  const served = await fetch(new URL(script, url));
  expect(served.headers.get("content-type")).toContain("javascript");
  expect(await served.text()).toContain('getElementById("app")');

  const headers = { authorization: `Bearer ${url.split("#token=")[1]}` };
  expect(await (await fetch(new URL("/api/jobs/list", url), { headers })).text()).toContain("critic");

  server.kill("SIGTERM");
  expect((await server.finished).stderr).not.toMatch(/\(node:|illegal value|unrecognized/i);
}

/** After the main job. Taking a seat needs the native lock, under the Node.js that Pi runs on. */
export async function expectMailToWakePi(program, world) {
  const deskmoot = async (...args) => (await run(world, [program, ...args])).stdout.trim();
  const { entry, exchanges } = await realAgent(world, "pi", () => ({ say: "Seated." }));
  const env = { ATDD_WORKFLOW_ROOT: world.desk, ATDD_WORKFLOW_SEAT: "main@shop" };

  const pi = startPi(world, { entry, extension: await deskmoot("pi", "extension-path"), env });
  await world.waitFor(() => pi.runs() === 1);
  expect(exchanges[0].conversation.raw).toContain("You sit in the seat main@shop");

  const thread = await deskmoot("thread", "start", "--with", "main@shop,operator@desk", "--subject", "Tax");
  const message = await deskmoot(
    "post",
    thread,
    "--from",
    "operator@desk",
    "--to",
    "main@shop",
    "--body",
    "Hi",
  );
  await world.waitFor(() => exchanges.at(-1).conversation.raw.includes(`message read ${message}`));
  expect(pi.warnings()).toEqual([]);
}

/** `cwd` is a folder whose node_modules holds the package. */
export async function expectLibrary(cwd, world) {
  world.write({ [join(cwd, "use.mts")]: USE_OF_LIBRARY });
  expect(await compile(world, cwd, ["use.mts"], "bundler")).toBe("");
  expect(await compile(world, cwd, ["use.mts"], "nodenext")).toBe("");

  expect(await run(world, ["node", "use.mjs"], { cwd })).toEqual({
    status: 0,
    stdout: "done Deskmoot workflow\n",
    stderr: "",
  });
}
