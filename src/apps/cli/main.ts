import { REQUEST_VARIABLE } from "../../process/sandbox/desk-requests-wire.ts";
import { COMMANDS } from "./commands.ts";
import { runProgram } from "./dispatch.ts";

const request = process.env[REQUEST_VARIABLE];
if (request === undefined) void runProgram(COMMANDS, process.argv.slice(2));
else void import("./serve-request.ts").then(({ serveRequest }) => serveRequest(COMMANDS, request));
