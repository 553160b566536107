/** Follows the cell that the person is at, and the text that they have selected there. */

import type { Selection } from "../wire";
import { holdsChat } from "./copies";
import type { CellWidget, Panel } from "./panel";

const CHAT = ".notebook-chat";

/** Calls `changed` at once, and whenever another cell may have become active. Returns how to stop. */
export function watchActive({ content }: Panel, changed: (id: string | null) => void): () => void {
  // A click in a chat makes the chat's cell active, but the person only came to write about the one before.
  const follow = () => {
    const source = window.event?.target; // the notebook's signal does not say what caused it
    if (!(source instanceof Element && source.matches(CHAT))) changed(content.activeCell?.model.id ?? null);
  };
  // Going on from there to that cell's code changes nothing for the notebook, so there is no signal.
  const focused = ({ target }: Event) => content.activeCell?.editor?.host.contains(target as Node) && follow();
  content.activeCellChanged?.connect(follow);
  content.node.addEventListener("focusin", focused);
  changed(content.activeCell?.model.id ?? null);
  return () => {
    content.activeCellChanged?.disconnect(follow);
    content.node.removeEventListener("focusin", focused);
  };
}

/** Calls `changed` at once, and whenever either may differ. A cell with a saved chat has no line. Returns how to stop. */
export function watchText(
  cell: CellWidget,
  changed: (firstLine: string, selection: Selection | null) => void,
): () => void {
  const { model, node } = cell;
  let line = "";
  let inOutput = ""; // the page forgets it at a click in the chat
  const tell = () => changed(line, inOutput.trim() ? { text: inOutput, within: "output" } : inEditor(cell));

  function edited(): void {
    line = holdsChat(model, null) ? "" : (/\S.{0,100}/u.exec(model.sharedModel.getSource())?.[0] ?? "");
    inOutput = "";
    tell();
  }

  function selected(): void {
    if (document.activeElement?.matches(CHAT)) return; // each key there comes here too
    const selection = getSelection();
    const start = selection?.anchorNode ?? null;
    if (!node.contains(start)) return;
    inOutput = cell.editor?.host.contains(start) ? "" : String(selection);
    tell();
  }

  const slot = (_: unknown, change: { sourceChange?: unknown }) => change.sourceChange && edited();
  const cleared = () => model.outputs?.length || edited();
  model.sharedModel.changed?.connect(slot);
  model.outputs?.changed?.connect(cleared);
  document.addEventListener("selectionchange", selected);
  edited();
  return () => {
    model.sharedModel.changed?.disconnect(slot);
    model.outputs?.changed?.disconnect(cleared);
    document.removeEventListener("selectionchange", selected);
  };
}

export function inEditor({ editor, model, rendered }: CellWidget): Selection | null {
  const range = rendered ? null : editor?.getSelection();
  if (!editor || !range) return null;
  const text = model.sharedModel.getSource().substring(editor.getOffsetAt(range.start), editor.getOffsetAt(range.end));
  return text.trim() ? { text, within: "source" } : null;
}
