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
