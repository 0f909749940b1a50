import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Bench } from "../bench.ts";
import { medians, memoryRow, type Row, ratioRow } from "../measure.ts";

const FILES = 50_000;

/** Twenty files to a folder, three folders deep. */
function addFiles(repository: string, env: NodeJS.ProcessEnv): void {
  const files = Array.from({ length: FILES }, (_, number) => {
    const path = `packages/p${Math.floor(number / 500)}/src/d${Math.floor(number / 20) % 25}/file${number}.js`;
    const text = `export const value${number} = ${number};\n`.repeat(20);
    return `M 100644 inline ${path}\ndata ${text.length}\n${text}\n`;
  });
  const commit =
    "commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 9\nAdd files\nfrom refs/heads/main^0\n";
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repository, env, input: commit + files.join("") });
  execFileSync("git", ["reset", "--quiet", "--hard"], { cwd: repository, env });
}

export default async function largeRepository(bench: Bench): Promise<Row[]> {
  bench.agents({
    driver: `echo "// $DESKMOOT_JOB" >> change.js; echo Changed.`,
    reviewer: `echo '{"decision": "approved", "summary": "The change does what was asked."}'`,
  });
  const { path } = bench.repository({ "change.js": "" });
  addFiles(path, bench.env);

  const tree = join(bench.root, "tree");
  const run = [process.execPath, bench.program(), "run", "Add a comment", "--check", "true", "--merge"];
  const peaks: number[] = [];
  const { merged, worktree } = await medians(5, {
    merged() {
      const { ms, megabytes } = bench.measure(run, path);
      peaks.push(megabytes);
      return ms;
    },
    worktree: () =>
      bench.time(["git", "worktree", "add", "--quiet", "--detach", tree], path) +
      bench.time(["git", "worktree", "remove", tree], path),
  });

  return [
    ratioRow("a warm run --merge, 50,000 files, against git worktree add and remove", merged, worktree, 2),
    memoryRow("the same, and the first run", `${peaks.length} runs`, Math.max(...peaks)),
  ];
}
