import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import lock from "../../../package-lock.json";
import { PROJECT_ROOT } from "../../../scripts/bundle.mjs";
import { npmSettings, projectFiles } from "../../support/npm.ts";
import { scratch } from "../../support/scratch.ts";
import { expectDashboard, expectLibrary, expectMailToWakePi, expectMainJob } from "./installed.ts";

const INSTALLING = { timeout: 600_000 };

/** The project as a new clone would have it: nothing installed, nothing built. */
function freshClone() {
  const { repository, spawn, root } = scratch();
  const clone = repository(projectFiles(), { name: "source" });

  const env = npmSettings("cache");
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
    // Installing the build's tools takes most of the time, and `npm run test:release` covers that.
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
