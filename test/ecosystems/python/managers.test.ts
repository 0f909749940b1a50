import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { slowTest } from "../../support/size.ts";
import { FLIT, PROJECT, pythonWorld, till, WHEELS } from "./python-world.ts";

const RED = /^(?!merged).*pytest.*exited [12]/s;

async function packageIndex() {
  const server = createServer(({ url }, response) => {
    if (url.endsWith(".whl")) return response.end(readFileSync(join(WHEELS, basename(url))));
    const wheels = readdirSync(WHEELS).filter((name) => name.startsWith(`${basename(url)}-`));
    response.setHeader("content-type", "text/html");
    response.end(wheels.map((name) => `<a href="/${name}">${name}</a>`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}/simple`;
}

test("uv installs the extra of a workspace's member, away from the active venv", async () => {
  const workspace = `[tool.uv]\nno-index = true\nenvironments = ["sys_platform != 'win32' and python_version >= '3.11'"]
[tool.uv.workspace]\nmembers = ["packages/*"]\n`;
  const member = `${FLIT}${PROJECT}[project.optional-dependencies]\nqa = ["pytest"]\nhuge = ["six"]\n`;
  const files = { ...till("packages/till/src/"), "packages/till/pyproject.toml": member };
  const world = pythonWorld({ ...files, "pyproject.toml": PROJECT.replace("till", "shop") + workspace }, [
    "uv",
  ]);
  const usersFiles = await world.activate("env", "-e packages/till");
  world.env.UV_PROJECT_ENVIRONMENT = world.env.VIRTUAL_ENV;
  const before = usersFiles();

  expect(await world.deliver("rm packages/till/src/till/sums.py", "--check pytest")).toMatch(RED);
  expect(await world.deliver("echo >> packages/till/src/till/sums.py; pytest")).toMatch(/^merged/);
  expect(world.repository.git("show", "--name-only", "--format=", "-m", "--first-parent")).not.toContain(
    "uv.lock",
  );
  expect(usersFiles()).toEqual(before);
});

slowTest("Poetry installs an optional group, neither into the active venv nor into its cache", async () => {
  const manifest = `${PROJECT}
[[tool.poetry.source]]\nname = "local"\nurl = "${await packageIndex()}"
[tool.poetry.dependencies]\npython = ">=3.11"
[tool.poetry.group.test]\noptional = true
[tool.poetry.group.test.dependencies]\npytest = { version = "*", platform = "${process.platform}" }
[build-system]\nrequires = ["poetry-core"]\nbuild-backend = "poetry.core.masonry.api"\n`;
  const world = pythonWorld({ ...till(), "pyproject.toml": manifest }, ["poetry"]);
  await world.sh("poetry lock");
  world.repository.commit({});
  const usersFiles = await world.activate("env", "six");
  const before = usersFiles();
  const cached = () => world.sh("find ~ -name pyvenv.cfg -path '*pypoetry*'");
  const venvs = await cached();

  expect(await world.deliver("echo >> src/till/sums.py")).toMatch(/^merged/);
  expect([usersFiles(), await cached()]).toEqual([before, venvs]);
});
