import { expect, test } from "vitest";
import { proofStanding, RUN_PROOF } from "./proof.ts";

test("a run's proof stops counting when the work is returned, and a typed one does not", () => {
  const judged = { text: "Adds", proof: `${RUN_PROOF}4f1c2ab: \`make\` exited 0` };

  expect(proofStanding("in_progress", judged)).toBe("returned");
  expect(proofStanding("done", judged)).toBe("proven");
  expect(proofStanding("in_progress", { text: "Adds", proof: `Seen by hand\n${judged.proof}` })).toBe(
    "proven",
  );
  expect(proofStanding("review", { text: "Adds", proof: " " })).toBe("unproven");
});
