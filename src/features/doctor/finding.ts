/** A `fault` stops work or hides a record. A `warning` is worth a person's look, and does not fail `doctor`. */
export interface Finding {
  level: "ok" | "warning" | "fault";
  message: string;
  remedy: string | null;
}

export function ok(message: string): Finding {
  return { level: "ok", message, remedy: null };
}

export function warning(message: string, remedy: string): Finding {
  return { level: "warning", message, remedy };
}

export function fault(message: string, remedy: string): Finding {
  return { level: "fault", message, remedy };
}
