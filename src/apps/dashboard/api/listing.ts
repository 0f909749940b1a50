const PAGE_SIZE = 50;

export interface Page<Row> {
  rows: Row[];
  total: number;
  pageSize: number;
}

/** `page` counts from 1. */
export function pageOf<Row>(rows: Row[], page: number, pageSize = PAGE_SIZE): Page<Row> {
  const start = Math.max(0, page - 1) * pageSize;
  return { rows: rows.slice(start, start + pageSize), total: rows.length, pageSize };
}

/** Whether each word of a search is in one of a row's fields, in any letter case. */
export function matcher(search = ""): (fields: (string | null | undefined)[]) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (fields) => {
    const text = words.length > 0 ? fields.join("\n").toLowerCase() : "";
    return words.every((word) => text.includes(word));
  };
}

/** The values that a filter can offer. */
export function choicesOf<Field extends string>(rows: { [Key in Field]?: string }[], field: Field): string[] {
  return [...new Set<string>(rows.flatMap((row) => row[field] ?? []))].sort();
}
