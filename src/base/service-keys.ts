const GITHUB_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const OWN_KEYS = ["TYPESAFE_API_KEY", "LINEAR_API_KEY", "DESKMOOT_QUEUE"];

/** The variables that hold the keys of outside services. They are for Deskmoot, not for what it starts. */
export const SERVICE_KEYS = [...OWN_KEYS, ...GITHUB_TOKENS];

/** Git may keep GitHub's tokens, which its credential helper can need. */
export function withoutServiceKeys(env: NodeJS.ProcessEnv, { keepGitHub = false } = {}): NodeJS.ProcessEnv {
  const dropped = keepGitHub ? OWN_KEYS : SERVICE_KEYS;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !dropped.includes(name)));
}
