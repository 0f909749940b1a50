import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

const BRIDGE = join(import.meta.dirname, "../../src/agents/runtimes/claude-bridge.ts");

// It repeats its prompt, prints more than the bridge's heap holds, and exits only once its stdin is closed.
const PRINTER = `
head -n 1 | sed 's/}$/,"isReplay":true}/'
printf '{"type":"user","content":"'; head -c 60000000 /dev/zero | tr '\\0' x; echo '"}'
printf '{"result":"'; head -c 9000000 /dev/zero | tr '\\0' y; echo '","type":"result"}'
cat >/dev/null`;

test("the bridge passes on a line of any length, and still knows a long prompt's echo and a long result", async () => {
  const world = scratch();
  const { buildSync } = await import("esbuild");
  const bridge = join(world.root, "bridge.mjs");
  buildSync({ entryPoints: [BRIDGE], outfile: bridge });

  const settings = JSON.stringify({ images: [], steeringFile: join(world.root, "steering.json") });
  const node = [process.execPath, "--max-old-space-size=32", bridge, settings, "sh", "-c", PRINTER];
  const script = `"$@" > out && cut -c 1-14 out && wc -c < out`;
  const { stdout } = await world.spawn(["sh", "-c", script, "sh", ...node], { input: "p".repeat(2e6) })
    .finished;
  expect(stdout.split(/\s+/)).toEqual(['{"type":"user"', '{"result":"yyy', "69000059", ""]);
});
