import { formatCount } from "./parts/format.tsx";

const parts = { page: "", concerns: 0 };

/** The page names the tab, and the app counts in it what needs a person. */
export function setTitle(changed: Partial<typeof parts>): void {
  const { page, concerns } = Object.assign(parts, changed);
  const count = concerns > 0 ? `(${formatCount(concerns)}) ` : "";
  document.title = `${count}${page && `${page} · `}Deskmoot`;
}
