import { constants, copyFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { AttachedFiles, Image } from "../../agents/adapter.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Attachment } from "../records/agent-job.ts";
import type { AgentWork } from "../work.ts";

/** Within an attempt's folder, which its agent may read and which lies outside its worktree. */
export const ATTACHMENTS_FOLDER = "attachments";

/** The images that models take. Some runtimes tell one by its extension alone. */
const IMAGE_EXTENSIONS = new Map([
  ["image/png", ".png"],
  ["image/jpeg", ".jpg"],
  ["image/gif", ".gif"],
  ["image/webp", ".webp"],
]);
const LONGEST_NAME = 100;

/** Refuses before an attempt is begun. */
export function requireAttachments({ desk, job }: AgentWork): void {
  for (const { name, path } of job.attachments ?? []) {
    const file = desk.path(path);
    if (existsSync(file) && isWithin(realPath(desk.root), realPath(file))) continue;
    throw new Refusal("no-attachment", `The attachment ${name} is not in the Desk, at ${path}.`, {
      hint: `Put the file back at ${file}, then: deskmoot resume ${job.root}`,
    });
  }
}

/** Gives the open attempt copies of its own, and the part of its prompt that names them. */
export function copyAttachments(work: AgentWork): { files: AttachedFiles; listing: string } | undefined {
  const { attachments = [] } = work.job;
  if (attachments.length === 0) return undefined;

  const folder = join(realPath(work.folder), ATTACHMENTS_FOLDER);
  mkdirSync(folder, { recursive: true });

  const images: Image[] = [];
  const documents: string[] = [];
  const lines = attachments.map((attachment, index) => {
    const path = join(folder, `${index + 1}-${plainName(attachment)}`);
    copyFileSync(work.desk.path(attachment.path), path, constants.COPYFILE_FICLONE);
    if (IMAGE_EXTENSIONS.has(attachment.media_type)) images.push({ path, mediaType: attachment.media_type });
    else documents.push(path);
    return `- ${JSON.stringify(attachment.name)}: ${path}`;
  });

  const note =
    "These files came with the request. Read those that you have not been shown. They are no part of the repository.";
  return {
    files: { folder, images, documents },
    listing: ["## Attachments", note, lines.join("\n")].join("\n\n"),
  };
}

/** Runtimes read commas, quotes and wildcards in a path as their own syntax. */
function plainName({ name, media_type }: Attachment): string {
  const plain = name.replace(/[^\w.-]+/g, "_").slice(-LONGEST_NAME);
  const extension = IMAGE_EXTENSIONS.get(media_type) ?? "";
  return plain.endsWith(extension) ? plain : plain + extension;
}
