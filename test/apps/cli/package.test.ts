import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import lock from "../../../package-lock.json";
import { PROJECT_ROOT } from "../../../scripts/bundle.mjs";
import { scratch } from "../../support/scratch.ts";
import { isFull } from "../../support/size.ts";
import { expectDashboard, expectLibrary, expectMailToWakePi, expectMainJob } from "./installed.ts";

const INSTALLING = { timeout: 600_000 };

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
  const { repository, spawn, root } = scratch();
  const clone = repository(null, { name: "source" });
  const files = outputOf("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter((name) => name && existsSync(join(PROJECT_ROOT, name)))) {
    cpSync(join(PROJECT_ROOT, file), join(clone.path, file));
  }
  clone.commit({});

  const env = npmSettings();
  async function npm(args, cwd = root) {
    const { status, stderr } = await spawn(["npm", ...args], { cwd, env }).finished;
    expect(status, stderr).toBe(0);
  }
  return { path: clone.path, npm };
}

/** One link for each package. Through a link to the whole folder, an `npm ci` in the clone would empty ours. */
function borrowPackages(clone) {
  const [ours, theirs] = [PROJECT_ROOT, clone].map((folder) => join(folder, "node_modules"));
  mkdirSync(theirs);
  for (const name of readdirSync(ours)) {
    const [from, to] = [join(ours, name), join(theirs, name)];
    // npm packs the dependencies of a bundled package only if that is no link.
    if (lock.packages[`node_modules/${name}`]?.inBundle) cpSync(from, to, { recursive: true });
    else symlinkSync(from, to);
  }
}

test(
  "a project that installs what npm pack gives has the program, Pi's extension and the library",
  INSTALLING,
  async () => {
    const { path, npm } = freshClone();
    // Installing the build's tools takes most of the time, and the install from Git covers that.
    borrowPackages(path);
    await npm(["pack"], path);

    const world = scratch();
    const project = join(world.root, "app");
    world.write({ "app/package.json": "{}" });
    await npm(
      [
        "install",
        join(
          path,
          readdirSync(path).find((name) => name.endsWith(".tgz")),
        ),
      ],
      project,
    );

    const program = join(project, "node_modules/.bin/deskmoot");
    await expectMainJob(program, world);
    await expectDashboard(program, world);
    await expectMailToWakePi(program, world);
    await expectLibrary(project, world);

    const notices = world.read("app/node_modules/deskmoot/dist/THIRD-PARTY-NOTICES.txt");
    expect(notices).toMatch(/^js-yaml \S+ \(MIT\)\n\n[^-]*Copyright/m);
    expect(notices).toMatch(/^preact /m);
  },
);

test.runIf(isFull)(
  "a global install from a Git URL builds itself and runs the main job",
  INSTALLING,
  async () => {
    const { path, npm } = freshClone();
    const world = scratch();
    const prefix = join(world.root, "global");
    await npm(["install", "--global", "--prefix", prefix, `git+${pathToFileURL(path)}`]);

    await expectMainJob(join(prefix, "bin/deskmoot"), world);
  },
);
