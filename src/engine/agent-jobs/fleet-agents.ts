/** A command that sends its jobs to a queue sets this to a JSON list of the agents that the workers offer. */
export const FLEET_AGENTS = "DESKMOOT_FLEET_AGENTS";

/** Undefined unless jobs go to a queue. Then no agent need be installed here. */
export function fleetAgents(env: NodeJS.ProcessEnv): string[] | undefined {
  const offered = env[FLEET_AGENTS];
  return offered === undefined ? undefined : (JSON.parse(offered) as string[]);
}
