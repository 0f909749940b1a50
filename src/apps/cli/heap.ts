/** These stay for hours, or hold a whole Desk or workflow. The others are over before their garbage matters. */
export const FRUGAL_COMMANDS = [
  "dashboard",
  "doctor",
  "gc",
  "mcp",
  "resume",
  "sync",
  "watch",
  "worker",
  "workflow run",
];

/**
 * With memory to spare, V8 grows its space for new objects to 32 MB or more, and lets the rest grow to four
 * times what is in use. Code that is loaded after this has to be compiled, as its bytecode no longer fits.
 */
export function keepHeapSmall(): void {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=20");
}
