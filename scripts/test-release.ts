// Installs Deskmoot as a user would, from a tarball and from a Git URL, with the Node.js and npm on PATH.
// Each copy must then land a change in the sandbox, and serve the dashboard.
// Usage: npm run test:release -- [tarball] [git] [--packed FILE]
// By default it packs this checkout. --packed takes a tarball that another Node.js may have built.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { quote } from "shell-quote";
import which from "which";
import { version } from "../package.json";
import { npmSettings, projectFiles } from "../test/support/npm.ts";
import { createWorld } from "../test/support/world.ts";

type World = ReturnType<typeof createWorld>;

/** Puts what is to be installed into the world, and gives the arguments that name it to npm. */
type Source = (world: World) => string[];

const PROJECT = join(import.meta.dirname, "..");
const NOBODY = 65534;
const WARNING = /\(node:\d+\)|^npm warn|illegal value|unrecognized (flag|option)/im;

/** An install from Git builds through `prepare`. A newer npm runs that in its clone, and still says that it is not allowed. */
const ABOUT_PREPARE =
  /^npm warn install-scripts 1 package.*\n.* deskmoot@\S+ \(prepare: .*\n(npm warn install-scripts.*\n)*/m;

const { values, positionals } = parseArgs({
  options: { packed: { type: "string" } },
  allowPositionals: true,
});

function pack(): Buffer {
  const folder = mkdtempSync(join(tmpdir(), "deskmoot-pack-"));
  try {
    execFileSync("npm", ["pack", "--pack-destination", folder], { cwd: PROJECT, stdio: "pipe" });
    return readFileSync(join(folder, readdirSync(folder)[0]));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const SOURCES: Record<string, Source> = {
  tarball(world) {
    world.write({ "deskmoot.tgz": values.packed ? readFileSync(values.packed) : pack() });
    // A tarball needs no script. The flag shows that, and keeps npm from warning of `prepare`.
    return ["--ignore-scripts", join(world.root, "deskmoot.tgz")];
  },
  git(world) {
    const { path } = world.repository(projectFiles(), { name: "source" });
    // From version 12 on, npm fetches nothing from Git unless it is asked to.
    return ["--allow-git=all", `git+${pathToFileURL(path)}`];
  },
};

/** Under root, the world and every program in it belong to the user `nobody`. */
function startAsUser(world: World, argv: string[], options = {}) {
  const isRoot = process.getuid() === 0;
  if (isRoot) execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, world.root]);

  const asNobody = isRoot
    ? [which.sync("setpriv"), `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"]
    : [];
  return world.spawn([...asNobody, ...argv], { cwd: world.home, ...options });
}

/** Gives what a program printed, which must succeed without a warning. */
async function succeed(world: World, argv: string[], options = {}): Promise<string> {
  const { status, stdout, stderr } = await startAsUser(world, argv, options).finished;
  const transcript = `$ ${quote(argv)}\n${stdout}${stderr}`;
  assert.equal(status, 0, transcript);
  assert.ok(!WARNING.test(stderr.replace(ABOUT_PREPARE, "")), transcript);
  return stdout;
}

async function install(world: World, source: Source, env: object): Promise<void> {
  const prefix = join(world.home, ".local");
  await succeed(world, ["npm", "install", "--global", "--prefix", prefix, ...source(world)], { env });
  world.env.PATH += delimiter + join(prefix, "bin");

  // What was installed must not lean on where it came from.
  for (const left of ["source", "home/.npm"])
    rmSync(join(world.root, left), { recursive: true, force: true });
  assert.ok((await succeed(world, ["deskmoot", "--version"])).includes(version));
}

async function landInSandbox(world: World): Promise<void> {
  const shop = world.repository(undefined, { name: "shop" });
  const [key, outside] = [join(world.home, ".ssh/id_test"), join(world.home, "outside.txt")];
  world.write({ [key]: "A made-up key.\n" });

  const trespass = `
    if (echo > ${quote([outside])}) 2>/dev/null; then echo wrote; else echo cannot write; fi
    if cat ${quote([key])} >/dev/null 2>&1; then echo read; else echo cannot read; fi`;
  const confined = "cannot write\ncannot read\n";
  shop.commit({
    "trespass.sh": trespass,
    "confined.txt": confined,
    "check.sh": "sh trespass.sh | cmp - confined.txt\n",
  });

  // The refusals below prove the sandbox only if this user may do both outside it.
  assert.equal(await succeed(world, ["sh", "trespass.sh"], { cwd: shop.path }), "wrote\nread\n");
  rmSync(outside);

  delete world.env.DESKMOOT_SANDBOX;
  world.agents({
    coder: 'sh trespass.sh > tried.txt && deskmoot board add "Tell the support team"',
    critic: `echo '{"decision": "approved", "summary": "Fine."}'`,
  });
  const deskmoot = (...args: string[]) => succeed(world, ["deskmoot", ...args], { cwd: shop.path });
  const run = JSON.parse(
    await deskmoot("run", "Try the walls", "--check", "sh check.sh", "--merge", "--json"),
  );

  assert.equal(run.outcome, "merged");
  assert.equal(shop.read("tried.txt"), confined);
  assert.equal(world.exists(outside), false);
  assert.match(await deskmoot("board", "list"), /Tell the support team/);
  assert.doesNotMatch(await deskmoot("job", "logs", run.root), WARNING);
}

async function readDashboard(world: World): Promise<void> {
  const server = startAsUser(world, ["deskmoot", "dashboard"]);
  const url = await world.waitFor(() => /^http\S+(?=\n)/.exec(server.stdout)?.[0], "the dashboard's URL");
  const headers = { authorization: `Bearer ${url.split("#token=")[1]}` };
  async function get(path: string): Promise<string> {
    const response = await fetch(new URL(path, url), { headers });
    assert.equal(response.status, 200, path);
    return response.text();
  }

  const script = /<script[^>]* src="([^"]+)"/.exec(await get("/"))?.[1];
  assert.ok(script, "The page names no script.");
  assert.ok((await get(script)).includes('getElementById("app")'), "That is not the page's script.");
  assert.match(await get("/api/jobs/list"), /critic/);

  server.kill("SIGTERM");
  assert.doesNotMatch((await server.finished).stderr, WARNING);
}

const names = positionals.length > 0 ? positionals : Object.keys(SOURCES);
assert.ok(
  names.every((name) => Object.hasOwn(SOURCES, name)),
  "Usage: npm run test:release -- [tarball] [git] [--packed FILE]",
);

const settings = npmSettings();
const npmVersion = execFileSync("npm", ["--version"], { encoding: "utf8" }).trim();

console.log(`Deskmoot ${version}, Node.js ${process.version}, npm ${npmVersion}`);

for (const name of names) {
  const world = createWorld(() => "deskmoot");
  try {
    const user = (await succeed(world, ["id", "-u"])).trim();
    assert.notEqual(user, "0");

    await install(world, SOURCES[name], settings);
    await landInSandbox(world);
    await readDashboard(world);
    console.log(
      `✓ ${name}: user ${user} installed it, landed a change in the sandbox and served the dashboard`,
    );
  } catch (error) {
    console.log(`✗ ${name}: ${error.stack}`);
    process.exitCode = 1;
  } finally {
    await world.dispose();
  }
}
