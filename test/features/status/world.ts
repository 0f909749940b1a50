import { join } from "node:path";
import { scratch } from "../../support/scratch.ts";

const APPROVE = `echo '{"decision":"approved","summary":"Fine."}'`;

/** A repository whose driver, `coder`, is this script, and whose reviewer approves. */
export function shopWith(coder, reviewer = APPROVE) {
  const world = scratch();
  const repository = world.repository();
  world.agents({ coder, reviewer });
  return { ...world, repository };
}

/** A run whose driver has printed a line, and waits until `release` is called. */
export async function heldRun() {
  const world = shopWith(`echo "thinking"; touch "$HOME/started"
    until [ -e "$HOME/go" ]; do sleep 0.05; done
    echo fixed > fix.txt; echo "finished"`);

  const runner = world.start(["run", "Fix it", "--check", "echo checked"]);
  await world.waitFor(() => world.exists(join(world.home, "started")));
  const [job] = (await world.cli("job list --state running --json")).json;
  return { ...world, runner, job, release: () => world.write({ [join(world.home, "go")]: "" }) };
}
