/** Any other character would make `fetch` throw an error that quotes the header, and so the key. */
export function isPlainKey(key: string): boolean {
  return /^[!-~]+$/.test(key);
}
