import { COMMANDS } from "../commands/table.ts";
import { runProgram } from "./dispatch.ts";

void runProgram(COMMANDS, process.argv.slice(2));
