import * as v from "valibot";
import { defineAction } from "../action.ts";
import { ExitSchema } from "../records/result.ts";

const command = {
  spec: v.object({
    command: v.string(),
    variables: v.optional(v.record(v.string(), v.string())),
    /** Further attempts after a failure. */
    retry: v.optional(v.number()),
  }),
  // A person who does the job by hand gives only an answer.
  result: v.pick(ExitSchema, ["exit_status"]),
};

declare module "../records/job-schema.ts" {
  interface ActionSchemas {
    run: typeof command;
  }
}

export default [
  /** A shell command of the user's, which must exit 0. */
  defineAction({
    name: "run",
    ...command,
    run: async (work) => (await import("./run.ts")).runCommand(work),
    isConfined: ({ place }) => place !== undefined && place.kind !== "folder",
    beginsAtOnce: ({ code, place, attempts }) => !code && place?.kind === "folder" && attempts.length === 0,
    isPortable: true,
  }),
];
