import { OWN_FILE } from "./skill.ts";
import { type Scope, WIRED } from "./wiring.ts";

/** The opening of a module for an agent whose hooks are JavaScript. It defines `isSeated` and `hook`. */
export function scriptOpening(selfCommand: string[], scope: Scope): string {
  return `// ${OWN_FILE}
import { execFile } from "node:child_process";

const [program, ...args] = ${JSON.stringify(selfCommand)};
const { env } = process;
const isSeated = env.ATDD_WORKFLOW_SEAT && !env.DESKMOOT_JOB${scope === "installed" ? ` && !env.${WIRED}` : ""};

function hook(...words) {
  return new Promise((resolve) => {
    const child = execFile(program, [...args, "hook", ...words], (error, text) => {
      resolve({ status: error ? error.code : 0, text: text.trim() });
    });
    child.stdin?.end();
  });
}
`;
}
