import { expect, test } from "vitest";
import { terminal } from "../../support/transcript.ts";
import { states, workshop } from "./workshop.ts";

test("a failure blocks exactly its dependants, and running again takes up only what is left", async () => {
  const w = workshop();
  const { type } = terminal(w);
  w.write({ "bin/note": `#!/bin/sh\necho $1 >> ${w.root}/ran\n` });
  w.define([
    { name: "a", run: "note a" },
    { name: "flaky", run: "note flaky; test -e mended", from: "a" },
    { name: "after", run: "note after", from: "flaky" },
    { name: "aside", run: "note aside", from: "a" },
  ]);

  expect(await type("deskmoot workflow run demo.yaml --jobs 1")).toMatchInlineSnapshot(`
    "… a (note a)
    ✓ a (note a): passed
    … flaky (note flaky; test -e mended)
    ✗ flaky (note flaky; test -e mended): failed
    … aside (note aside)
    ✓ aside (note aside): passed
    failed  demo  run-{run1}
      a      done     run-{run1}.a-{id1}
      flaky  failed   run-{run1}.flaky-{id2}
      after  blocked  run-{run1}.after-{id3}
      aside  done     run-{run1}.aside-{id4}
    Stage flaky failed: The command exited 1.
    next: deskmoot job logs run-{run1}.flaky-{id2}
          Run the workflow again to take up your edits, or retry it as it is: deskmoot resume demo
    [exit 1]"
  `);
  expect(w.ran()).toEqual(["a", "aside", "flaky"]);
  const first = await w.json("workflow status demo");
  expect(first).toMatchObject({ label: "demo", state: "failed" });
  expect(states(first)).toEqual({ a: "done", flaky: "failed", after: "blocked", aside: "done" });

  w.write({ "home/mended": "" });
  expect(await type("deskmoot workflow run demo.yaml")).toMatchInlineSnapshot(`
    "… flaky (note flaky; test -e mended)
    ✓ flaky (note flaky; test -e mended): passed
    … after (note after)
    ✓ after (note after): passed
    done  demo  run-{run1}
      a      done  run-{run1}.a-{id1}
      flaky  done  run-{run1}.flaky-{id2}
      after  done  run-{run1}.after-{id3}
      aside  done  run-{run1}.aside-{id4}"
  `);
  expect(w.ran()).toEqual(["after", "flaky"]);

  expect(await w.run()).toMatchObject({ exit: 0, state: "done", root: first.root });
  expect(w.ran()).toEqual([]);
  expect(await w.run("", { cwd: w.root })).toMatchObject({ exit: 1, error: { code: "label-taken" } });
});
