const PAGE_SIZE = 50;

/** `page` counts from 1. */
export function pageOf<Row>(rows: Row[], page: number): { rows: Row[]; total: number; pageSize: number } {
  const start = Math.max(0, page - 1) * PAGE_SIZE;
  return { rows: rows.slice(start, start + PAGE_SIZE), total: rows.length, pageSize: PAGE_SIZE };
}

/** Whether each word of a search is in one of a row's fields, in any letter case. */
export function matcher(search = ""): (fields: (string | null | undefined)[]) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);

  return (fields) => {
    const text = words.length > 0 ? fields.join("\n").toLowerCase() : "";
    return words.every((word) => text.includes(word));
  };
}
