import { quote } from "shell-quote";
import type { ReplacementRequest } from "../replacement-request.ts";

/** The one launch that the request allows. */
export function adoptionCommand({ seat, source, target, authorization }: ReplacementRequest): string {
  const options = {
    "herdr-session": target.herdr_session,
    pane: target.pane,
    "adopt-session": source.pi_session_path,
    "source-herdr-session": source.herdr_session,
    "source-pane": source.pane,
    authorization: authorization.id,
  };
  const words = Object.entries(options).flatMap(([name, value]) => [`--${name}`, value]);
  return `deskmoot pi runtime launch ${quote([seat, ...words])}`;
}
