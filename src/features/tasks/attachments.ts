import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { Refusal, systemCode } from "../../base/refusal.ts";
import { findSecrets } from "../../base/secrets/mask.ts";
import { secretsOfFile } from "../../base/secrets/values.ts";
import { shellWord } from "../../base/shell-word.ts";
import { LARGEST_ATTACHMENT_MB, MOST_ATTACHMENTS } from "../../desk/tasks/schema.ts";
import type { Context } from "../../engine/context.ts";
import { knownSecrets } from "../../engine/known-secrets.ts";
import type { Attachment } from "../../engine/records/agent-job.ts";
import type { Site } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import { createWhole } from "../../store/write.ts";
import { withAttachments } from "./flow/brief.ts";

const NAME_LENGTH = 80;

/** By the first bytes, read as Latin-1. A model's API refuses an image whose type is not the stated one. */
const SIGNATURES: [RegExp, string][] = [
  [/^\x89PNG\r\n/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF.{4}WEBP/s, "image/webp"],
  [/^%PDF-/, "application/pdf"],
];

/** A file that was read, and is not kept yet. */
export interface GivenFile {
  /** As it was typed. */
  file: string;
  bytes: Buffer;
  attachment: Attachment;
}

/** Reads what `--attach` names, and writes nothing. A name among the `earlier` ones replaces that file. */
export function readAttachments(cwd: string, files: string[] = [], earlier: Attachment[] = []): GivenFile[] {
  if (files.length > MOST_ATTACHMENTS) throw tooMany(files.length);
  const given = files.map((file) => readGiven(cwd, file));

  for (const { file, attachment } of given) {
    const twin = given.find(
      (other) => other.attachment.name === attachment.name && other.attachment.path !== attachment.path,
    );
    if (twin) throw unfit(file, `has the same name as ${twin.file}`, "Rename one of them.");
  }
  const { length } = withAttachments(earlier, attachmentsOf(given) ?? []);
  if (length > MOST_ATTACHMENTS) throw tooMany(length);
  return given;
}

export function attachmentsOf(given: GivenFile[]): Attachment[] | undefined {
  const attachments = given.map(({ attachment }) => attachment);
  return given.length > 0 ? withAttachments([], attachments) : undefined;
}

/** Copies them among this machine's own files of the Desk, which no Git commit and no sync takes. */
export function keepAttachments(
  desk: Store,
  given: GivenFile[],
  site: Site | undefined,
  env: NodeJS.ProcessEnv,
): void {
  for (const each of given) requireNoSecret(each, site, env);
  for (const { attachment, bytes } of given) {
    const file = desk.path(attachment.path);
    createWhole(file, bytes);
    // One that is given again is new to `gc`, though no record names it yet.
    utimesSync(dirname(file), new Date(), new Date());
  }
}

/** For a run whose jobs go to a queue. */
export function requireNoAttachments(attachments: Attachment[] = []): void {
  if (attachments.length === 0) return;
  const names = attachments.map(({ name }) => name).join(", ");
  throw new Refusal("attachments", `Attachments do not travel to a fleet's workers: ${names}.`, {
    hint: "Run it without --queue and DESKMOOT_QUEUE, or commit the files and name them in the goal.",
  });
}

/** Those that this machine has. The others were attached elsewhere, and the agents must do without them. */
export function presentAttachments(desk: Store, attachments: Attachment[] = []): Attachment[] {
  return attachments.filter(({ path }) => existsSync(desk.path(path)));
}

export function warnOfAbsent(context: Context, kept: Attachment[] = [], present: Attachment[] = []): void {
  for (const { name } of kept.filter((each) => !present.some(({ name }) => name === each.name))) {
    context.warn(
      `The attachment ${name} is not on this machine, so no agent gets it. Give it again with --attach ${shellWord(name)}.`,
    );
  }
}

function readGiven(cwd: string, file: string): GivenFile {
  const bytes = bytesOf(resolve(cwd, file), file);
  const start = bytes.toString("latin1", 0, 16);
  const media_type =
    SIGNATURES.find(([signature]) => signature.test(start))?.[1] ??
    (textOf(bytes).includes("\0") ? "application/octet-stream" : "text/plain");

  // The name goes into prompts and onto command lines, where a comma parts two files.
  const name = [...basename(file).replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "-")].slice(-NAME_LENGTH).join("");
  const hash = createHash("sha256").update(bytes).digest("hex").slice(0, 32);
  return { file, bytes, attachment: { name, path: `.deskmoot/attachments/${hash}/${name}`, media_type } };
}

function bytesOf(path: string, file: string): Buffer {
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) throw unfit(file, "is a folder", "Give each file in it its own --attach.");
    if (!stats.isFile()) throw unfit(file, "is no ordinary file", "Save it to a file, and attach that.");
    if (stats.size === 0) throw unfit(file, "is empty", "Save it again, or leave it out.");
    if (stats.size > LARGEST_ATTACHMENT_MB * 1024 ** 2) {
      throw unfit(
        file,
        `is over the limit of ${LARGEST_ATTACHMENT_MB} MB`,
        "Scale it down, or attach only a part of it.",
      );
    }
    return readFileSync(path);
  } catch (error) {
    const code = error instanceof Refusal ? undefined : systemCode(error);
    if (code === undefined) throw error;
    if (code === "ENOENT")
      throw unfit(file, "does not exist", "A relative path starts from the current folder.");
    throw unfit(file, `cannot be read (${code})`, "Check its path, owner and permissions.");
  }
}

function textOf(bytes: Buffer): string {
  return bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8");
}

/** A prompt's secrets are masked. A file goes to the model as it is. */
function requireNoSecret(
  { file, bytes, attachment: { name, media_type } }: GivenFile,
  site: Site | undefined,
  env: NodeJS.ProcessEnv,
): void {
  if (media_type !== "text/plain") return;

  const text = textOf(bytes);
  const own = /^\.env(\.|$)|\.env$/i.test(name) ? secretsOfFile(name, text) : [];
  const [secret] = findSecrets(text, [...knownSecrets(site, env), ...own]);
  if (!secret) return;

  const line = text.slice(0, secret.start).split("\n").length;
  const hint = "An attachment is sent to the agent's model. Attach a copy without that value.";
  throw unfit(file, `holds what looks like a secret on line ${line} (${secret.label})`, hint);
}

function unfit(file: string, problem: string, hint: string): Refusal {
  return new Refusal("bad-attachment", `The attachment ${file} ${problem}.`, { hint });
}

function tooMany(count: number): Refusal {
  return new Refusal(
    "bad-attachment",
    `That makes ${count} attachments, and the limit is ${MOST_ATTACHMENTS}.`,
    {
      hint: "Leave some out. A file with the name of an earlier one replaces it.",
    },
  );
}
