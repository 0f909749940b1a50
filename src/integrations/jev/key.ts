import { execFile } from "node:child_process";
import { promisify } from "node:util";

const KEYCHAIN_ITEM = "atdd-workflow.typesafe";
const KEYCHAIN_PATIENCE_MS = 1000;

const MACHINE = { platform: process.platform, security: "/usr/bin/security" };

/** The TypeSafe key: from the environment, else on macOS from the user's Keychain. */
export async function findKey(env: NodeJS.ProcessEnv, machine = MACHINE): Promise<string | undefined> {
  const given = env.TYPESAFE_API_KEY?.trim();
  if (given) return given;
  if (machine.platform !== "darwin" || !env.USER) return undefined;

  const args = ["find-generic-password", "-s", KEYCHAIN_ITEM, "-a", env.USER, "-w"];
  try {
    const { stdout } = await promisify(execFile)(machine.security, args, {
      env,
      timeout: KEYCHAIN_PATIENCE_MS,
      killSignal: "SIGKILL",
    });
    return stdout.trim() || undefined;
  } catch {
    // No such item, or a locked Keychain. The error holds the program's output, so it goes no further.
    return undefined;
  }
}
