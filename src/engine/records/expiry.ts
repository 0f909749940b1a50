import { parseDuration } from "../../base/time.ts";

interface Pausable {
  id: string;
  ended_at?: string;
  end?: { outcome: string; reason?: string; ttl?: string };
}

/** No process waits beside a pause, so whoever reads one looks at the clock. Once expired, it asks nothing. */
export function withExpiry<Run extends Pausable>(run: Run): Run {
  const { id, end, ended_at } = run;
  if (end?.outcome !== "paused" || end.ttl === undefined || ended_at === undefined) return run;
  if (Date.now() - Date.parse(ended_at) <= parseDuration(end.ttl)) return run;

  const reason = `Expired: nobody answered within ${end.ttl}, so it only remains to sum up.\n${end.reason}`;
  const hint = `deskmoot resume ${id}`;
  return { ...run, end: { ...end, expired: true, needs_answer: undefined, reason, hint } };
}
