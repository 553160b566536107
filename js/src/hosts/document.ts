/** What the open notebook's document knows of its chats: each cell's metadata has the ids of those that it makes. */

import type { Cells, SavePage } from "../wire";
import { type Cell, type Model, type NotebookDocument, openDocument, requireDocument } from "./model";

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

export function listCells(model: Model): Cells {
  const cells = [...requireDocument(model).model.cells].map((cell) => {
    const held = chatsOf(cell);
    return held.length
      ? { id: cell.id, source: cell.sharedModel.getSource(), metadata: { [KEY]: held } }
      : { id: cell.id };
  });
  return { cells };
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
