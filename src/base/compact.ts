/**
 * A copy for keeping many records in memory. A parsed string is a slice that keeps its file's whole text
 * alive, and an object that was built field by field takes several times the room of one made from JSON.
 */
export function compact<T>(value: T): T {
  return value === undefined ? value : JSON.parse(JSON.stringify(value));
}
