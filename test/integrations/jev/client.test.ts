import { chmodSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { chooseModel } from "../../../src/integrations/jev/agent-choice.ts";
import { findKey, routeReview } from "../../../src/integrations/jev/client.ts";
import { scratch } from "../../support/scratch.ts";
import { standInJev } from "./stand-in.ts";

const request = { candidates: [{ id: "big" }, { id: "small", description: "Typos" }], work: "Fix a typo" };
const standIn = () => standInJev({ env: {} });

test("routing takes Jev's labels, and is SYSTEM as soon as one answer is unsure", async () => {
  const jev = await standIn();
  jev.answer({ classification: "JOURNEY", cross_paths: ["MULTIPLE", 0.75] });
  expect(await routeReview({ title: "Pay" }, jev.env)).toEqual({
    classification: "JOURNEY",
    confidence: 0.75,
    signals: {
      behaviorEffect: "BEHAVIOR_PRESERVING",
      proofBoundary: "LOCAL_ACCEPTANCE",
      crossesMultiplePaths: true,
      consequence: "ORDINARY",
      reconciliation: "SINGLE_PATH",
      runtimeObservation: "AVAILABLE",
    },
  });
  expect(jev.requests).toMatchObject([{ model: "jev-latest", state: { title: "Pay" } }]);

  jev.answer({ runtime: ["AVAILABLE", 0.74] });
  expect(await routeReview({}, jev.env)).toMatchObject({ classification: "SYSTEM", confidence: 0.74 });
  jev.answer({ runtime: "constructor" });
  expect(await routeReview({}, jev.env)).toMatchObject({ classification: "SYSTEM", confidence: 0 });
});

test("without a key nothing is sent, and the cautious answers stand", async () => {
  const jev = await standIn();
  const env = { ...jev.env, TYPESAFE_API_KEY: " " };

  expect(await chooseModel(request, env)).toMatchObject({ id: "big", selection: { available: false } });
  expect(await routeReview({}, env)).toEqual({
    classification: "SYSTEM",
    confidence: 0,
    signals: {
      behaviorEffect: "BEHAVIOR_AFFECTING",
      proofBoundary: "USER_JOURNEY",
      crossesMultiplePaths: true,
      consequence: "HIGH_CONSEQUENCE",
      reconciliation: "MULTI_PATH_SYSTEM",
      runtimeObservation: "NOT_AVAILABLE",
    },
  });
  expect(jev.requests).toEqual([]);
});

test("a weaker model is chosen only when Jev names it and is sure", async () => {
  const jev = await standIn();
  expect((await chooseModel({ ...request, candidates: [{ id: "only" }] }, jev.env)).id).toBe("only");
  expect((await chooseModel({ ...request, routing: { confidence: 0.5 } }, jev.env)).id).toBe("big");
  expect(jev.requests).toEqual([]);

  const labels = fc.constantFrom("big", "small", "other", "toString");
  const confidences = fc.constantFrom(-1, 0, 0.749, 0.75, 1, 80, "1", null);
  const property = fc.asyncProperty(labels, confidences, async (label, confidence) => {
    jev.answer({ model: [label, confidence] });
    const trusted = label === "small" && [0.75, 1].includes(confidence);
    expect((await chooseModel(request, jev.env)).id).toBe(trusted ? "small" : "big");
  });
  await fc.assert(property, { seed: 9, numRuns: 40, examples: [["small", 0.75]] });
  expect(jev.requests[0].questions.model.criteria).toEqual({
    big: "Rank 1 of 2.",
    small: "Rank 2 of 2. Typos",
  });
});

test.each([
  [{ status: 307, headers: { location: "/v1/systemone" } }, "Jev refused the request (HTTP 307)."],
  [{ status: 400 }, "Jev refused the request (HTTP 400)."],
  [{ status: 401 }, "Jev refused the key (HTTP 401)."],
  [{ status: 403 }, "Jev refused the key (HTTP 403)."],
  [{ status: 404 }, "Jev refused the request (HTTP 404)."],
  [{ status: 422 }, "Jev refused the request (HTTP 422)."],
  [
    { status: 429, headers: { "retry-after": "30" } },
    "Jev's rate limit is reached (HTTP 429). Try again in 30 s.",
  ],
  [{ status: 503 }, "Jev failed (HTTP 503)."],
  [{ status: 200, body: "<html>" }, "Jev's reply does not answer the questions."],
  [{ status: 200, body: "" }, "Jev's reply does not answer the questions."],
  [{ status: 200, body: { answers: {} } }, "Jev's reply does not answer the questions."],
  ["drop", "The connection to Jev failed."],
])("%j means the strongest model, after one request", async (failure, reason) => {
  const jev = await standIn();
  jev.answer({ model: "small" });
  jev.fail(failure);

  expect(await chooseModel(request, jev.env)).toEqual({ id: "big", selection: { available: false, reason } });
  expect(jev.requests).toHaveLength(1);
});

test("a server that is silent, or stops in mid-reply, is given up on", async () => {
  const jev = await standIn();
  jev.fail("hang");
  jev.fail("stall");

  const timedOut = { id: "big", selection: { reason: "Jev did not answer within 5 seconds." } };
  const choices = await Promise.all([chooseModel(request, jev.env), chooseModel(request, jev.env)]);
  expect(choices).toMatchObject([timedOut, timedOut]);
});

test("the key is in no result or log, whatever the server or the SDK's variables say", async () => {
  const jev = await standIn();
  vi.stubEnv("TYPESAFE_LOG_LEVEL", "debug");
  const logged = vi.spyOn(console, "debug");
  onTestFinished(() => {
    vi.unstubAllEnvs();
    logged.mockRestore();
  });

  const answers = (choice) => ({ model: { choice, confidence: 1 } });
  jev.fail({ status: 200, body: { model: jev.key, answers: answers("small") } });
  jev.fail({ status: 200, body: { answers: answers(jev.key) } });
  const results = [];
  for (const key of [jev.key, jev.key, `${jev.key}-old`, `${jev.key}\nmore`])
    results.push(await chooseModel(request, { ...jev.env, TYPESAFE_API_KEY: key }));

  expect(results.map(({ id }) => id)).toEqual(["small", "big", "big", "big"]);
  expect(JSON.stringify(results)).not.toContain(jev.key);
  expect(logged).not.toHaveBeenCalled();

  const TYPESAFE_BASE_URL = jev.env.TYPESAFE_BASE_URL.replace("http", "ftp");
  const { selection } = await chooseModel(request, { ...jev.env, TYPESAFE_BASE_URL });
  expect(selection.reason).toContain("must be an https address");
});

test("on macOS the key is the Keychain's, unless the environment has one", async () => {
  const world = scratch();
  const asked = "find-generic-password -s atdd-workflow.typesafe -a dev -w";
  world.write({ security: `#!/bin/sh\n[ "$*" = "${asked}" ] || exit 44\necho from-keychain\n` });
  const mac = { platform: "darwin", security: join(world.root, "security") };
  chmodSync(mac.security, 0o755);

  expect(await findKey({ USER: "dev" }, mac)).toBe("from-keychain");
  expect(await findKey({ USER: "dev", TYPESAFE_API_KEY: " given\n" }, mac)).toBe("given");
  expect(await findKey({ USER: "other" }, mac)).toBeUndefined();
  expect(await findKey({ USER: "dev" }, { ...mac, platform: "linux" })).toBeUndefined();
});
