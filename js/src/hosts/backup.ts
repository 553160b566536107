/** The browser's own copy of a chat. Running a cell clears its output, which on a remote kernel may be the only other. */

import type { BackedUp, Changed, DropBackups, ListBackup, Recalled, RecallPage, SavePage } from "../wire";

/** What the view reads of a saved record. */
export interface Saved {
  id?: string;
  key?: string;
  mark?: string;
  conversation?: { id: string };
  deleted?: string[];
}

/** A page's record is kept under `[name, page]`, and its HTML and LaTeX under `[name, page, stamp, count]`. */
export interface Page {
  record: Saved | undefined;
  html: string | undefined;
  latex: string | undefined;
}

const STORE = "pages";
const swept = new Set<string>();

async function transact<T>(work: (store: IDBObjectStore) => IDBRequest<T>): Promise<T | null> {
  try {
    const opening = indexedDB.open("notebook-chat");
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    const database = await settled(opening);
    const request = work(database.transaction(STORE, "readwrite").objectStore(STORE));
    database.close();
    return await settled(request);
  } catch {
    return null; // storage is off or full, and this is only a backup
  }
}

function settled<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Store one page, unless that is where it came from, and drop any beyond the last. */
export async function keepBackup(saved: SavePage, { record, html, latex }: Page): Promise<void> {
  const { cache, page, stamp } = saved;
  const count = saved.keep ? saved.count : 0;
  await transact((store) => {
    if (page < count && saved.data) {
      store.delete(onePage(cache, page));
      store.put(record, [cache, page]);
      store.put({ html, latex, stamp: stamp.stamp }, [cache, page, stamp.stamp, stamp.count]);
    }
    return store.delete(pagesFrom(cache, count));
  });
  const occasion = `${saved.cache} ${saved.keep} ${record?.deleted?.length}`;
  if (saved.page === 0 && (!saved.keep || record?.deleted?.length) && !swept.has(occasion)) {
    swept.add(occasion);
    await drop(saved, (name) => name !== saved.cache); // it is named after the path, so a rename leaves one behind
  }
}

export async function listBackup({ cache }: ListBackup): Promise<BackedUp> {
  const keys = (await transact((store) => store.getAllKeys(pagesFrom(cache, 0)))) ?? [];
  const stamped = (keys as [string, number, string, number][]).filter(([, , stamp]) => stamp);
  return { pages: stamped.map(([, page, stamp, count]) => [page, { stamp, count }]) };
}

/** Null if another tab has replaced it since it was listed. */
export async function backedUp({ cache, page, stamp }: SavePage): Promise<Page | null> {
  const [record, drawn] = (await transact((store) => store.getAll(onePage(cache, page)))) ?? [];
  return drawn?.stamp === stamp.stamp ? { record, html: drawn.html, latex: drawn.latex } : null;
}

export async function dropBackups(request: DropBackups): Promise<Changed> {
  await drop(request, (_, first) => request.conversations?.includes(first.conversation?.id ?? "") ?? true);
  return { done: true };
}

async function drop(
  { id, mark }: { id: string; mark: string },
  unwanted: (name: string, first: Saved) => boolean,
): Promise<void> {
  const keys = ((await transact((store) => store.getAllKeys())) ?? []) as [string, number][];
  for (const [name] of keys.filter(([, page]) => page === 0)) {
    const first: Saved | null = await transact((store) => store.get([name, 0]));
    const ours = first?.mark ? first.mark === mark : first?.id === id;
    if (first && ours && unwanted(name, first)) await transact((store) => store.delete(pagesFrom(name, 0)));
  }
}

function pagesFrom(name: string, first: number): IDBKeyRange {
  return IDBKeyRange.bound([name, first], [name, Number.POSITIVE_INFINITY]);
}

function onePage(name: string, page: number): IDBKeyRange {
  return IDBKeyRange.bound([name, page], [name, page + 1], false, true);
}

export async function recallBackup({ cache, page }: RecallPage): Promise<Recalled> {
  return { record: (await transact((store) => store.get([cache, page]))) ?? null };
}
