/** Calls `action` until it succeeds, at most `attempts` times. */
export async function retry(action, attempts) {
  for (let attempt = 1; attempt < attempts; attempt++) {
    try {
      return await action();
    } catch {
      // Try again.
    }
  }
}
