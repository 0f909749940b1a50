import * as v from "valibot";

const MISSING = "is missing";
const said = v.pipe(v.string("must be a string"), v.regex(/\S/, "must not be blank"));
const list = v.array(v.string("must be a string"), "must be a list of strings");
const flag = v.boolean("must be true or false");

export const ConfidenceSchema = v.pipe(
  v.number("must be a number"),
  v.minValue(0, "must be 0 or more"),
  v.maxValue(1, "must be 1 or less"),
);

/** How a reviewer compared intent, proof and behaviour. ATDD Bun's workflow profile requires all of it. */
export const ReconciledSchema = v.object(
  {
    intent: v.object({ sources: list, expected_behavior: said }, MISSING),
    exercise: v.object({ boundary: said, evidence: list }, MISSING),
    observed: v.object({ behavior: said }, MISSING),
    reconciliation: v.object(
      {
        intent_matches_runtime: flag,
        proof_matches_intent: flag,
        missing_behavior: list,
        unexpected_behavior: list,
        drift: list,
      },
      MISSING,
    ),
    confidence: ConfidenceSchema,
  },
  MISSING,
);
