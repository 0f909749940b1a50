import type { Store } from "../store/store.ts";
import type { Session } from "./session.ts";

/** One Pi session in one seat. */
export interface Sitting {
  desk: Store;
  address: string;
  session: Session;
  env: NodeJS.ProcessEnv;
}
