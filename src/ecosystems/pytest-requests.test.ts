import { expect, test } from "vitest";
import { askedBySettings, askedByTests } from "./pytest-requests.ts";

test("only tests and fixtures ask for fixtures, and only a fixture of the project hides one", () => {
  const tests = `
def log_in(client, user): pass
def benchmark(self): pass
@pytest.fixture(scope="session")
def snapshot(db): pass
@pytest.mark.usefixtures("mailoutbox")
async def test_total(snapshot, benchmark: Fixture,  # (slow)
    mocker): pass`;
  const fixtures = ["benchmark", "db", "mailoutbox", "mocker"].map((name) => `fixture:${name}`);
  expect(askedByTests(tests).sort()).toEqual([...fixtures, "mark:usefixtures"]);
});

test("only pytest's own sections hold its options and settings", () => {
  const settings = `\uFEFF[pytest]\r\naddopts = -n4\r\n  --cov=till\r\n# timeout = 9\r\n[testenv]\r\nenv = x
[tool.pytest.ini_options]\nasyncio_mode = "auto"\n[tool.poe.tasks.test]\nreruns = 1\n[tool.pytest_env]\nA = 1`;
  expect(askedBySettings(settings)).toEqual([
    ...["option:-n", "option:--cov", "setting:addopts", "setting:asyncio_mode"],
    "table:pytest_env",
  ]);
});
