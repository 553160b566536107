/** Running again the cells that are out of date. */

import { signal } from "@preact/signals";
import { requireDocument } from "../hosts/model";
import { findPanel } from "../hosts/panel";
import { runCell } from "../hosts/running";
import type { StaleCell } from "../wire";
import type { Chat } from "./chat";

/** Marks whose cells are running, or waiting to. */
const answered = signal<StaleCell[]>([]);

export function staleCells(chat: Chat): StaleCell[] {
  const gone = new Set(answered.value);
  return chat.state.stale.value.filter((cell) => !gone.has(cell));
}

/** These, and the marked cells that they rest on, from the top. As in Run All, a failure calls off the rest. */
export async function runAgain(chat: Chat, chosen: StaleCell[]): Promise<boolean> {
  const wanted = new Set(chosen.map(({ id }) => id));
  const marked = staleCells(chat);
  for (const { id, rests_on } of marked.toReversed()) {
    if (wanted.has(id)) for (const above of rests_on) wanted.add(above);
  }
  const due = marked.filter(({ id }) => wanted.has(id));
  answered.value = [...answered.value, ...due];
  try {
    const panel = await findPanel(chat.model);
    const notebook = requireDocument(chat.model);
    const ids = new Set(due.map(({ id }) => id));
    const cells = [...notebook.model.cells].filter(({ id, type }) => ids.has(id) && type === "code");
    await Promise.all(cells.map((cell) => runCell(notebook, cell, panel)));
    return await chat.act("check_cells", {});
  } catch (error) {
    chat.problem.value = (error as Error).message;
    return false;
  } finally {
    const over = new Set(due);
    answered.value = answered.value.filter((cell) => !over.has(cell));
  }
}
