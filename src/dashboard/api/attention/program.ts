import { quote } from "shell-quote";
import { locateDesk } from "../../../desk/locate.ts";
import type { Scope } from "../query.ts";

/** How a command must begin to reach this Desk from where the dashboard was started. */
export function programFor({ desk, context: { cwd, env } }: Scope): string {
  return locateDesk({ cwd, env }).root === desk.root ? "deskmoot" : quote(["deskmoot", "--root", desk.root]);
}
