import type { overview } from "../../../api/attention.ts";
import type { OutputOf } from "../../../api/query.ts";

export type Overview = OutputOf<typeof overview>;
export type Concern = Overview["rows"][number];
