/** Copilot signs its reviews with one login, and their line comments with another. */
const COPILOT = "copilot-pull-request-reviewer";

/** Only an app's login ends in `[bot]`, so a person who takes a bot's name does not count as it. */
export function isReviewBot(login: string, named: string[] = []): boolean {
  const isApp = login.endsWith("[bot]") || login === "Copilot";
  return isApp && named.some((name) => appOf(name) === appOf(login));
}

function appOf(name: string): string {
  const app = name.toLowerCase().replace(/^@|\[bot\]$/g, "");
  return app === "copilot" ? COPILOT : app;
}
