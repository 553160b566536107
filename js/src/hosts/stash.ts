/** Small things that should outlast a reload or a re-run. Where storage is off or full, they do not. */

/** The first ends with the tab. */
type Store = "sessionStorage" | "localStorage";

export function stash(key: string, value: unknown, store: Store = "sessionStorage"): void {
  try {
    if (value === null) window[store].removeItem(`notebook-chat:${key}`);
    else window[store].setItem(`notebook-chat:${key}`, JSON.stringify(value));
  } catch {}
}

export function stashed<T>(key: string, store: Store = "sessionStorage"): T | null {
  try {
    return JSON.parse(window[store].getItem(`notebook-chat:${key}`) ?? "null");
  } catch {
    return null;
  }
}

/** All of this tab's whose key begins so. */
export function dropStashed(start: string): void {
  try {
    for (const key of Object.keys(sessionStorage)) {
      if (key.startsWith(`notebook-chat:${start}`)) sessionStorage.removeItem(key);
    }
  } catch {}
}
