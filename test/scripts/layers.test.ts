import { expect, test } from "vitest";
import { layerFaults } from "../../scripts/layers.mjs";

function file(path, imported = [], text = "") {
  const imports = imported.map((each) => ({
    path: each.replace("type ", ""),
    isType: each.startsWith("type "),
  }));
  return { path, text, imports };
}

test("imports that point down, and a pure flow, are no fault", () => {
  expect(
    layerFaults([
      file(
        "src/features/run/flow/main.ts",
        ["src/engine/flow.ts", "type src/features/run/plan.ts"],
        "// Not async.",
      ),
      file("src/features/run/plan.ts", ["src/features/run/flow/main.ts", "src/git/git.ts", "fs"]),
      file("src/integrations/github/pulls.ts", ["src/features/run/plan.ts"]),
    ]),
  ).toEqual([]);
});

test("each kind of breach is named", () => {
  expect(
    layerFaults([
      file("src/utils/text.ts"),
      file("src/git/git.ts", ["type src/engine/work.ts"]),
      file("src/features/ask/flow.ts", ["fs", "src/features/ask/plan.ts"], "const at = Date.now();"),
      file("src/base/one.ts", ["src/base/other.ts"]),
      file("src/base/other.ts", ["src/base/one.ts"]),
      file("src/features/run/plan.ts", ["src/integrations/github/api/client.ts"]),
      file("src/integrations/github/watch.ts", ["type src/features/run/report.ts"]),
    ]),
  ).toEqual([
    "src/utils/text.ts is in no layer.",
    "src/git/git.ts imports src/engine/work.ts, which lies above it.",
    "src/features/ask/flow.ts imports fs, but a flow is pure.",
    "src/features/ask/flow.ts imports src/features/ask/plan.ts, but a flow takes only types from a feature's other files.",
    "src/features/ask/flow.ts is part of a flow, which is replayed, but holds `Date.now(`.",
    "These files import each other: src/base/one.ts → src/base/other.ts → src/base/one.ts.",
    "These folders import each other: src/features/run → src/integrations/github → src/features/run.",
  ]);
});
