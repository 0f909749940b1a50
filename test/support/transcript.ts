import { wordsOf } from "./world.ts";

/** What differs between two equal runs and yet tells things apart. Each is shown as `{run1}`, `{commit2}` and so on. */
const IDS = {
  run: /(?<=\brun-)[\da-f]{8,12}\b/g,
  commit: /\b(?:[\da-f]{40}|[\da-f]{7})\b/g,
  id: /(?<=[a-z]-)(?:[\da-f]{10}|[\da-f]{6})\b/g,
};
const DURATION = /\b(?:\d+m )?\d+(?:\.\d+)?m?s\b/g;

/**
 * A person at a shell, for tests that hold a command's whole output inline:
 *
 *     const { type } = terminal(world);
 *     expect(await type("deskmoot task land shop fix-{id1}")).toMatchInlineSnapshot();
 *
 * The output has stdout and stderr in the order in which they came, and ends in `[exit 1]` unless the status is 0.
 */
export function terminal(world) {
  const ids = new Map();

  function placeholder(kind, id) {
    const known = [...ids].find(([, other]) => other.startsWith(id) || id.startsWith(other));
    if (known) return known[0];

    const name = `{${kind}${[...ids.keys()].filter((each) => each.startsWith(`{${kind}`)).length + 1}}`;
    ids.set(name, id);
    return name;
  }

  function shown(text) {
    const paths = text.replaceAll(world.home, "~").replaceAll(world.root, "");
    return Object.entries(IDS)
      .reduce((now, [kind, pattern]) => now.replace(pattern, (id) => placeholder(kind, id)), paths)
      .replace(DURATION, "{time}")
      .trimEnd();
  }

  /** The text with the real id in the place of each placeholder that has been shown. */
  const real = (text) => text.replace(/\{\w+\}/g, (name) => ids.get(name) ?? name);

  function start(line) {
    const [name, ...args] = wordsOf(real(line));
    const program = name === "deskmoot" ? [process.execPath, world.program()] : [name];
    const live = world.spawn(["sh", "-c", 'exec "$@" 2>&1', "sh", ...program, ...args]);

    const output = live.finished.then(({ stdout, status, signal }) => {
      const ending = status === 0 ? "" : `[${signal ?? `exit ${status}`}]`;
      return shown(stdout + ending);
    });
    return Object.assign(live, { output });
  }

  return { start, real, type: (line) => start(line).output };
}
