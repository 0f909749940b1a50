import { load } from "js-yaml";
import type { Evidence } from "./evidence.ts";

type Fields = { schema?: string; title?: string; status?: string; body?: string; end?: { outcome: string } };

function parsed(text: string): Fields | undefined {
  try {
    const record = load(text) as Fields | undefined;
    return record?.schema && text.endsWith("\n") ? record : undefined;
  } catch {
    return undefined;
  }
}

function recordsAt({ records }: Evidence, place: RegExp): [string, Fields][] {
  return Object.entries(records).flatMap(([file, text]) =>
    place.test(file) ? [[file, parsed(text) ?? {}]] : [],
  );
}

export function brokenRecords({ records }: Evidence): string[] {
  return Object.keys(records).filter((file) => !parsed(records[file]));
}

export function miscountedTexts({ records, saved, unsure }: Evidence): string[] {
  const copies = (text: string): number =>
    Object.values(records).filter((each) => each.includes(text)).length;
  const wrong = [...saved.filter((text) => copies(text) !== 1), ...unsure.filter((text) => copies(text) > 1)];
  return wrong.map((text) => `"${text}" is in ${copies(text)} records`);
}

export function undeliveredMail(evidence: Evidence): string[] {
  const messages = recordsAt(evidence, /^threads\/.*\/M-/);
  return messages.filter(([, { body = "" }]) => !evidence.mailRead.includes(body)).map(([file]) => file);
}

export function unfinishedRuns(evidence: Evidence): string[] {
  // A run of a task may have handed it on to a later one, so it is the task that is judged.
  const isFinished = ({ end, ...root }: Fields): boolean =>
    "task" in root ? end !== undefined : ["done", "ready", "merged"].includes(end?.outcome ?? "");
  return recordsAt(evidence, /^jobs\/[^/]+$/)
    .filter(([, root]) => !isFinished(root))
    .map(([file, { end }]) => `${file} has the end ${JSON.stringify(end)}`);
}

export function mislandedTasks(evidence: Evidence): string[] {
  return recordsAt(evidence, /^work\/shop\/tasks\/(?!chore-)[^.]+\.yaml$/).flatMap(([file, { status }]) => {
    const times = evidence.landings.filter(
      (task) => file === `work/${task.replace("/", "/tasks/")}.yaml`,
    ).length;
    return times === 1 && status === "done" ? [] : `${file} is ${status}, and landed ${times} times`;
  });
}
