import { Refusal as StoreRefusal } from "../../base/refusal.ts";
import type * as api from "./api.ts";
import { Caller } from "./caller.ts";
import { deskHandle } from "./desk.ts";

export const Refusal: typeof api.Refusal = StoreRefusal;

export const defineWorkflow: typeof api.defineWorkflow = (workflow) => workflow;

export const openDesk: typeof api.openDesk = (options = {}) => deskHandle(new Caller(options));

export const pipe: typeof api.pipe = async (agents, prompt, options = {}) => {
  const { root, cwd, env, signal, onProgress, ...asking } = options;
  return openDesk({ root, cwd, env, signal, onProgress }).pipe(agents, prompt, asking);
};
