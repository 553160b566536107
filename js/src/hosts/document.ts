/** What the open notebook's document knows of its chats: each cell's metadata has the ids of those that it makes. */

import type { CellChats, SavePage } from "../wire";
import { type Cell, type Model, type NotebookDocument, openDocument } from "./model";

const KEY = "notebook_chat";

export function chatsOf(cell: Cell): string[] {
  const held = cell.getMetadata(KEY);
  return Array.isArray(held) ? held.filter((id) => typeof id === "string") : [];
}

/** The id then goes wherever the cell does, and reaches the kernel with each run. */
export function markCell(notebook: NotebookDocument, { id, cell: cellId, order }: SavePage): void {
  const cell = [...notebook.model.cells].find(({ id }) => id === cellId);
  const held = cell?.getMetadata(KEY);
  const ids: unknown[] = Array.isArray(held) ? [...held] : [];
  if (!cell || ids[order] === id) return;
  ids[order] = id;
  cell.setMetadata(
    KEY,
    Array.from(ids, (each) => each ?? null),
  );
}

export function listCells(model: Model): CellChats {
  const notebook = openDocument(model);
  if (!notebook) throw new Error("The notebook is no longer open in this browser.");
  return { chats: Object.fromEntries([...notebook.model.cells].map((cell) => [cell.id, chatsOf(cell)])) };
}

/** Calls `changed` when the notebook has been saved or renamed. Returns how to stop. */
export function watchFile(model: Model, changed: (path: string) => void): () => void {
  const notebook = openDocument(model);
  const signals = [notebook?.fileChanged, notebook?.pathChanged];
  const tell = () => notebook && changed(notebook.path);
  for (const signal of signals) signal?.connect(tell);
  return () => {
    for (const signal of signals) signal?.disconnect(tell);
  };
}
