import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../../scripts/bundle.mjs";
import { realAgent } from "../agents/real-agent.ts";
import { compile } from "../library/compile.ts";
import { startPi } from "../pi/real-pi.ts";
import { scratch } from "../support/scratch.ts";

const INSTALLING = { timeout: 600_000 };

const USE_OF_LIBRARY = `import { createRequire } from "node:module";
import { defineWorkflow, openDesk } from "deskmoot";

const { state } = await openDesk().workflows.run(defineWorkflow({ name: "a", stages: [{ name: "b", run: "true" }] }));
console.log(state, createRequire(import.meta.url)("deskmoot/schemas/workflow.json").title);
`;

const outputOf = (program, ...args) => execFileSync(program, args, { cwd: PROJECT_ROOT, encoding: "utf8" });

/** How this machine's npm reaches its registry and cache, which is all that the scratch world learns of it. */
function npmSettings() {
  const settings = outputOf("npm", "config", "get", "registry", "cache", "cafile", "proxy", "https-proxy");
  const variables = [...settings.matchAll(/^([\w-]+)=(?!null$)(.+)$/gm)].map(([, key, value]) => [
    `npm_config_${key.replace("-", "_")}`,
    value,
  ]);
  return { ...Object.fromEntries(variables), npm_config_prefer_offline: "true" };
}

/** The project as a new clone would have it: nothing installed, nothing built. */
function freshClone() {
  const world = scratch();
  const source = world.repository(null, { name: "source" });
  const files = outputOf("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter((name) => name && existsSync(join(PROJECT_ROOT, name)))) {
    cpSync(join(PROJECT_ROOT, file), join(source.path, file));
  }
  source.commit({});

  const env = npmSettings();
  async function npm(args, cwd) {
    const { status, stderr } = await world.spawn(["npm", ...args], { cwd, env }).finished;
    expect(status, stderr).toBe(0);
  }
  return { ...world, source: source.path, npm };
}

async function expectWorking(program, { spawn, write, read, home }) {
  // Adding to a commented portfolio needs the native lock and the YAML editor, which both load late.
  write({
    "bin/codex": "#!/bin/sh\n",
    "desk/models.yaml": "# Ours.\nmodels:\n  - { id: mine, executable: sh }\n",
  });
  const { json } = await spawn([program, "init", "../desk", "--json"], { cwd: home }).finished;

  expect(json).toMatchObject({ created: true, agents: ["mine", "codex"] });
  expect(read("desk/models.yaml")).toContain("# Ours.");
}

async function expectDashboard(program, { spawn, waitFor }) {
  const server = spawn([program, "dashboard"]);
  const url = await waitFor(() => /^http\S+(?=\n)/.exec(server.stdout)?.[0]);
  const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text());

  const { status, headers } = await fetch(new URL(script, url));
  expect([status, headers.get("content-encoding")]).toEqual([200, "gzip"]);
  server.kill("SIGTERM");
}

/** Taking a seat needs the native lock, under the Node.js that Pi runs on. */
async function expectPiToSit(program, world) {
  const { entry, exchanges } = await realAgent(world, "pi", () => ({ say: "Seated." }));
  const { stdout } = await world.spawn([program, "pi", "extension-path"]).finished;
  const seat = { address: "main@shop", role: "main", project: "shop", worktree: "/w", branch: "main" };
  world.write({
    "desk/work/shop/project.yaml": "project: shop\n",
    "desk/work/shop/seats/main/seat.yaml": JSON.stringify(seat),
  });

  const env = { ATDD_WORKFLOW_ROOT: join(world.root, "desk"), ATDD_WORKFLOW_SEAT: seat.address };
  const pi = startPi(world, { entry, extension: stdout.trim(), env });
  await world.waitFor(() => pi.runs() === 1);
  expect(exchanges[0].conversation.raw).toContain("You sit in the seat main@shop");
}

test("npm pack gives a package that works, with the licences of what it bundles", INSTALLING, async () => {
  const world = freshClone();
  await world.npm(["pack"], world.source);

  const tarball = readdirSync(world.source).find((name) => name.endsWith(".tgz"));
  const prefix = join(world.root, "global");
  await world.npm(["install", "--global", "--prefix", prefix, join(world.source, tarball)], world.home);

  await expectWorking(join(prefix, "bin/deskmoot"), world);
  expect(world.read("global/lib/node_modules/deskmoot/dist/THIRD-PARTY-NOTICES.txt")).toMatch(
    /^js-yaml \S+ \(MIT\)\n\n[^-]*Copyright/m,
  );

  await expectDashboard(join(prefix, "bin/deskmoot"), world);
  expect(world.read("global/lib/node_modules/deskmoot/dist/THIRD-PARTY-NOTICES.txt")).toMatch(/^preact /m);
  await expectPiToSit(join(prefix, "bin/deskmoot"), world);

  // From here `deskmoot` resolves as it does for a project that depends on it.
  world.write({ "global/lib/use.mts": USE_OF_LIBRARY });
  const cwd = join(prefix, "lib");
  expect(await compile(world, cwd, ["use.mts"])).toBe("");
  expect(await world.spawn([process.execPath, "use.mjs"], { cwd }).finished).toMatchObject({
    stdout: "done Deskmoot workflow\n",
    stderr: "",
  });
});

test("an install from a Git URL works", INSTALLING, async () => {
  const world = freshClone();
  const prefix = join(world.root, "global");
  await world.npm(
    ["install", "--global", "--prefix", prefix, `git+${pathToFileURL(world.source)}`],
    world.home,
  );

  await expectWorking(join(prefix, "bin/deskmoot"), world);
});
