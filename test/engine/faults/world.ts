import { readdirSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { unlessTried } from "../../../src/features/checks/trial.ts";
import { scratch } from "../../support/scratch.ts";

export const APPROVE = `echo '{"decision":"approved","summary":"Fine."}'`;
export const EDIT = `echo done > "work-\${DESKMOOT_JOB%%.*}.txt"`;

/** `step NAME` notes that it ran, and waits for as long as the file `hold-NAME` exists. */
const STEP = `#!/bin/sh
echo "$1" >> "$HOME/steps"
while [ -e "$HOME/hold-$1" ]; do sleep 0.05; done
`;

/** A repository, a driver and a reviewer, with the means to stop a run at any step. */
export function faultWorld({ driver = EDIT, reviewer = APPROVE, files, project, limits } = {}) {
  const world = scratch();
  const repository = world.repository(files);
  world.write({ "bin/step": STEP, "home/steps": "" });
  world.agents({ driver, reviewer });

  const writeYaml = (path, record) => world.write({ [join(world.desk, path)]: dump(record) });
  const readYaml = (path) => load(world.read(join(world.desk, path)));
  const steps = () => world.read("home/steps").split("\n").slice(0, -1);
  const count = (name) => steps().filter((step) => step === name).length;

  if (limits) writeYaml("desk.yaml", { schema: "atdd-workflow/desk/v1", desk: "desk", limits });
  if (project) {
    const identity = { schema: "atdd-workflow/project/v1", project: "shop", repository: repository.path };
    writeYaml("work/shop/project.yaml", { ...identity, ...project });
  }

  const roots = () => readdirSync(join(world.desk, "jobs")).filter((name) => /^run-\w+$/.test(name));
  const jobs = (root = roots()[0]) =>
    readdirSync(join(world.desk, "jobs", root))
      .filter((name) => /^[^.].*\.yaml$/.test(name))
      .map((name) => readYaml(join("jobs", root, name)));

  return {
    ...world,
    repository,
    steps,
    count,
    roots,
    jobs,
    job: (name) => jobs().find((job) => job.name === name),
    hold: (name) => world.write({ [`home/hold-${name}`]: "" }),
    release: (name) => world.write({ [`home/hold-${name}`]: null }),
    reached: (name, times = 1) => world.waitFor(() => count(name) >= times, `step ${name}`),
    run: (flags, options) => world.cli(`run "Do the work" --json ${flags}`, options),

    /** As if this check had run on the machine before, so that a fault meets the task and not the trial. */
    tried(check) {
      const { copy = [], setup = [] } = project ?? {};
      const site = { repository: repository.path, copy, setup: [setup].flat() };
      return unlessTried({ env: world.env, run: { site } }, [check], async () => ({}));
    },

    /** Makes the driver a script that is read as the named runtime. */
    driveAs(runtime, script) {
      world.write({ "agents/stream": `#!/bin/sh\n${script}\n` });
      const { models, ...portfolio } = readYaml("models.yaml");
      const first = { id: runtime, runtime, executable: join(world.root, "agents/stream") };
      writeYaml("models.yaml", { ...portfolio, models: [first, ...models] });
    },
  };
}

export async function killed(runner) {
  runner.kill("SIGKILL");
  await runner.finished;
}

export function failureKinds(job) {
  return job.attempts.map(({ failure }) => failure?.kind);
}
