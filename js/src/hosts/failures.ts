/** Knows which of the notebook's cells show an error, however it got there. */

import type { Cell, SavedOutput } from "./model";
import { type Panel, watchCells } from "./panel";

/** Stops, and the chat's own errors, as in kernel/activity.py. */
const NOTHING_TO_FIX = /^(KeyboardInterrupt|CancelledError|SystemExit|AgentError|Refusal)$/;

/** Calls `changed` with their ids: at once, and whenever they differ. Returns how to stop. */
export function watchFailures(panel: Panel, changed: (ids: string[]) => void): () => void {
  const followed = new Map<Cell, () => void>();
  const failed = new Set<Cell>();
  const tell = () => changed([...failed].map(({ id }) => id));

  /** Returns whether that is news. */
  function check(cell: Cell): boolean {
    const fails = hasFailed(cell);
    return fails !== failed.has(cell) && Boolean(fails ? failed.add(cell) : failed.delete(cell));
  }

  function follow(cells: Set<Cell>): void {
    for (const [cell, stop] of followed) {
      if (cells.has(cell)) continue;
      stop();
      followed.delete(cell);
      failed.delete(cell);
    }
    for (const cell of cells) {
      const signal = cell.outputs?.changed;
      if (!signal || followed.has(cell)) continue;
      const slot = () => check(cell) && tell();
      signal.connect(slot);
      followed.set(cell, () => signal.disconnect(slot));
      check(cell);
    }
    tell();
  }

  const followAll = () => follow(new Set(panel.content.widgets.map(({ model }) => model)));
  const stop = watchCells(panel, followAll);
  followAll();
  return () => {
    stop();
    follow(new Set());
  };
}

function hasFailed({ outputs }: Cell): boolean {
  for (let index = outputs?.length ?? 0; index--;) {
    const output = outputs?.get(index);
    if (output?.type === "error")
      return !NOTHING_TO_FIX.test((output.toJSON() as SavedOutput & { ename: string }).ename);
  }
  return false;
}
