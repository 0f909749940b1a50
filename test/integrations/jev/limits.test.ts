import { expect, test } from "vitest";
import { askJev } from "../../../src/integrations/jev/client.ts";
import { scratch } from "../../support/scratch.ts";
import { standInJev } from "./stand-in.ts";

test("scout has a hundred long files judged, in requests that Jev can read", async () => {
  const world = scratch();
  const jev = await standInJev(world);
  const paths = Array.from({ length: 100 }, (_, index) => `${world.root}/f${index}.txt`);
  world.write(Object.fromEntries(paths.map((path) => [path, "word ".repeat(2000)])));
  const scout = ["scout", "--goal", "Retry", ...paths.flatMap((path) => ["--path", path]), "--json"];

  jev.answer({ candidate_77: "not_relevant" });
  const { results } = (await world.cli(scout, { cwd: world.root })).json;
  expect(results).toEqual(
    paths.map((path, index) => ({
      path,
      relevance: index === 77 ? "not_relevant" : "relevant",
      confidence: 0.9,
    })),
  );
  for (const { state, questions } of jev.requests) {
    expect(state.goal).toBe("Retry");
    expect(Object.keys(state.candidates)).toEqual(Object.keys(questions));
  }

  jev.requests.length = 0;
  jev.fail({ status: 529 });
  const failed = await world.cli(scout, { cwd: world.root });
  expect(failed.json).toEqual({ available: false, reason: "Jev failed (HTTP 529)." });
  expect(jev.requests).toHaveLength(5);
});

test("a text that is too long for Jev is named as the cause", async () => {
  const jev = await standInJev({ env: {} });
  const questions = { scope: { instructions: "Is it needed?", criteria: { yes: "Yes", no: "No" } } };
  expect(await askJev({ state: { action: "x".repeat(40_000) }, questions }, jev.env)).toEqual({
    available: false,
    reason: "The text is longer than Jev can read (HTTP 400).",
  });
});
