import { writeFileSync } from "node:fs";
import { commandReference, REFERENCE_FILE } from "./command-reference.ts";
import { POLICY_SCHEMA_FILE, policyJsonSchema } from "./policy-schema.ts";
import { WORKFLOW_SCHEMA_FILE, workflowJsonSchema } from "./workflow-schema.ts";

writeFileSync(REFERENCE_FILE, await commandReference());
writeFileSync(POLICY_SCHEMA_FILE, policyJsonSchema());
writeFileSync(WORKFLOW_SCHEMA_FILE, workflowJsonSchema());
