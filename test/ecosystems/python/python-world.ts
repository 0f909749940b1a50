import { readdirSync, realpathSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { canConfine } from "../../process/sandbox/modes.ts";
import { scratch } from "../../support/scratch.ts";

const TOOLS = join(import.meta.dirname, "tools/.installed");
export const WHEELS = join(TOOLS, "wheels");

export const FLIT = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n';
export const PROJECT =
  '[project]\nname = "till"\nversion = "1"\ndescription = ""\nrequires-python = ">=3.10"\n';

export const till = (root = "src/") => ({
  ".gitignore": ".venv/\n__pycache__/\n*.egg-info/\n",
  [`${root}till/__init__.py`]: "from till.sums import total\n",
  [`${root}till/sums.py`]: "def total(): return 3\n",
  "tests/test_till.py": "import till\ndef test_total(): assert till.total() == 3\n",
});

/** A world with the real Python, and with a folder of wheels as its only package index. */
export function pythonWorld(files, programs = []) {
  const world = scratch();
  if (canConfine) world.confine({ read: [TOOLS] });
  symlinkSync(realpathSync(join(TOOLS, "venv/bin/python3")), join(world.bin, "python3"));
  for (const name of programs) symlinkSync(join(TOOLS, "venv/bin", name), join(world.bin, name));
  Object.assign(world.env, {
    PIP_NO_INDEX: "1",
    PIP_FIND_LINKS: WHEELS,
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    UV_OFFLINE: "1",
    UV_FIND_LINKS: WHEELS,
    POETRY_KEYRING_ENABLED: "false",
  });
  const repository = world.repository(files);

  async function sh(command) {
    const result = await world.spawn(["sh", "-c", command]).finished;
    expect(result, command).toMatchObject({ status: 0 });
    return result.stdout;
  }

  return {
    ...world,
    repository,
    sh,

    /** Makes a venv, installs into it and leaves it active. Gives a function that lists its files. */
    async activate(folder, packages) {
      const venv = join(world.root, folder);
      const uv = join(TOOLS, "venv/bin/uv");
      await sh(`python3 -m venv --without-pip '${venv}'`);
      await sh(`'${uv}' pip install --compile-bytecode --python '${venv}' ${packages}`);
      Object.assign(world.env, { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${world.bin}` });
      return () =>
        readdirSync(venv, { recursive: true }).map((path) => `${path} ${statSync(join(venv, path)).mtimeMs}`);
    },

    /** Gives the outcome of one round by a driver that runs this script, and all that the checks said. */
    async deliver(script, flags = "") {
      world.agents({
        driver: `cat >/dev/null; set -e; ${script}; echo Done.`,
        judge: `cat >/dev/null; echo '{"decision":"approved","summary":"Fine."}'`,
      });
      const { json, stderr } = await world.cli(`run "Change the till" --merge --rounds 1 --json ${flags}`);
      return `${json?.outcome} ${JSON.stringify(json)} ${stderr}`;
    },
  };
}
