import { MessageSquare } from "lucide-preact";
import type { ShownFile } from "../../../../../git/changes.ts";
import { LineCounts } from "./diff-view.tsx";

interface Props {
  files: ShownFile[];
  /** The paths with findings or comments. */
  remarked: Set<string | null>;
  onPick(path: string): void;
  /** The folder that holds all of `files`, with its last slash. */
  within?: string;
}

export function FileTree({ files, within = "", ...rest }: Props) {
  const entries = new Map<string, ShownFile[]>();
  for (const file of files) {
    const name = file.path.slice(within.length).replace(/\/.*/s, "/");
    entries.set(name, [...(entries.get(name) ?? []), file]);
  }

  return (
    <ul class="plain-list">
      {[...entries].map(([name, inside]) => {
        const [file] = inside;
        if (file && !name.endsWith("/")) {
          return (
            <li key={name}>
              <button type="button" title={file.path} onClick={() => rest.onPick(file.path)}>
                <span class={`tree-name tree-${file.status}`}>{name}</span>
                {rest.remarked.has(file.path) && (
                  <MessageSquare size={12} role="img" aria-label="has remarks" />
                )}
                <LineCounts {...file} />
              </button>
            </li>
          );
        }

        const folder = sharedFolder(inside);
        return (
          <li key={name}>
            <details open>
              <summary class="muted">{folder.slice(within.length, -1)}</summary>
              <FileTree files={inside} within={folder} {...rest} />
            </details>
          </li>
        );
      })}
    </ul>
  );
}

/** So that folders with nothing but one folder in them take a single line. */
function sharedFolder(files: ShownFile[]): string {
  let folder = files[0]?.path ?? "";
  do folder = folder.replace(/[^/]+\/?$/, "");
  while (!files.every(({ path }) => path.startsWith(folder)));
  return folder;
}
