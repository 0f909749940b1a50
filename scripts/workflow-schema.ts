import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { WorkflowSchema } from "../src/features/workflows/definition/schema.ts";

export const WORKFLOW_SCHEMA_FILE = join(import.meta.dirname, "../schemas/workflow.json");

/** What editors are told of a workflow file. A duration's units are left to `workflow check`. */
export function workflowJsonSchema(): string {
  const schema = toJsonSchema(WorkflowSchema, {
    ignoreActions: ["check"],
    overrideSchema({ jsonSchema }) {
      // Where text is expected, `007` and `true` are read as they were typed.
      if (jsonSchema.type === "string") return { ...jsonSchema, type: ["string", "number", "boolean"] };
      if (!jsonSchema.properties?.run) return undefined;
      return {
        ...jsonSchema,
        anyOf: [{ required: ["title"] }, { required: ["run"] }],
        not: { required: ["agent", "run"] },
        dependencies: { agent: ["title"] },
      };
    },
  });
  return `${JSON.stringify({ title: "Deskmoot workflow", ...schema }, null, 2)}\n`;
}
