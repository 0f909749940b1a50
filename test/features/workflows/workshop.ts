import { dump } from "js-yaml";
import { scratch } from "../../support/scratch.ts";

/** A world with a workflow `demo` in its home, whose commands can note that they ran. */
export function workshop() {
  const world = scratch();
  const file = `${world.home}/demo.yaml`;
  const log = `${world.root}/ran`;

  async function json(args, options) {
    const ended = await world.cli(`${args} --json`, options);
    return { exit: ended.status, ...JSON.parse(ended.stdout) };
  }

  return {
    ...world,
    file,
    json,
    define: (stages, rest = {}) => world.write({ [file]: dump({ name: "demo", ...rest, stages }) }),
    run: (flags = "", options = {}) => json(`workflow run ${file} ${flags}`, options),
    noting: (name, command = "true", rest = {}) => ({
      name,
      run: `echo ${name} >> ${log}; ${command}`,
      ...rest,
    }),

    /** The stages that have run since this was last asked, by name. */
    ran() {
      const names = world.exists(log) ? world.read(log).split("\n").filter(Boolean) : [];
      world.write({ [log]: "" });
      return names.sort();
    },
  };
}

export function states({ stages }) {
  return Object.fromEntries(stages.map(({ name, state }) => [name, state]));
}
