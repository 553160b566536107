/** Small things that should outlast a reload or a re-run, but not the tab. Where storage is off or full, they do not. */

export function stash(key: string, value: unknown): void {
  try {
    if (value === null) sessionStorage.removeItem(`notebook-chat:${key}`);
    else sessionStorage.setItem(`notebook-chat:${key}`, JSON.stringify(value));
  } catch {}
}

export function stashed<T>(key: string): T | null {
  try {
    return JSON.parse(sessionStorage.getItem(`notebook-chat:${key}`) ?? "null");
  } catch {
    return null;
  }
}
