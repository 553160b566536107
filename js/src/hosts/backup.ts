/** The browser's own copy of a chat. Running a cell clears its output, which on a remote kernel may be the only other. */

import type { Recalled, RecallPage } from "../wire";

const STORE = "pages";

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

/** Store one page of `count`, and drop any beyond them. */
export async function keepBackup(chat: string, page: number, count: number, record: unknown): Promise<void> {
  await transact((store) => {
    if (page < count) store.put(record, [chat, page]);
    return store.delete(IDBKeyRange.bound([chat, count], [chat, Number.POSITIVE_INFINITY]));
  });
}

export async function recallBackup({ cache, page }: RecallPage): Promise<Recalled> {
  return { record: (await transact((store) => store.get([cache, page]))) ?? null };
}
