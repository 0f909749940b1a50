import { writeFileSync } from "node:fs";
import { commandReference, REFERENCE_FILE } from "./command-reference.ts";

writeFileSync(REFERENCE_FILE, await commandReference());
