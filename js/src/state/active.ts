/** The notebook's active cell, as one view offers it. The kernel hears of it only at a click or at Send. */

import { computed, effect, signal } from "@preact/signals";
import { inEditor, watchActive, watchText } from "../hosts/active";
import { seenCell } from "../hosts/reading";
import type { Pointer, Selection } from "../wire";
import type { Chat } from "./chat";
import type { View } from "./view";

const COMMAND = /^\s*\/[\p{L}\p{N}_$:.-]*(\s|$)/u; // as in conversation/routing.py
const COMMAND_CHARS = 500;
const SELECTED_CHARS = 500_000; // more than the kernel keeps, and less than drops the connection

export class ActiveCell {
  readonly id = signal<string | null>(null);
  /** Empty for a cell that is not worth pointing to. */
  readonly line = signal("");
  readonly selection = signal<Selection | null>(null);
  /** Until another cell becomes active. */
  readonly leftOut = signal(false);
  /** What is shown is sent. */
  readonly shown = computed(() => {
    const { chat, view } = this;
    if (!this.line.value || this.leftOut.value || chat.state.kernel.value === "off" || !chat.usable.value) return false;
    const { attachments, address, text } = view.draft;
    const isAttached = ({ cell_id }: { cell_id: string | null }) => cell_id === this.id.value;
    if (this.adding.value || (!this.selection.value && attachments.value.some(isAttached))) return false;
    return !COMMAND.test(address.unaddressed(text.value.slice(0, COMMAND_CHARS)));
  });
  private readonly adding = signal(false);
  private readonly cell = computed(() => {
    const cell = this.view.cells.value.get(this.id.value ?? "");
    // As a notebook closes, its cells lose their models before its chats go.
    return cell?.model && !this.view.isChatCell(cell) ? cell : undefined;
  });

  constructor(
    private readonly chat: Chat,
    private readonly view: View,
  ) {}

  /** Returns how to stop. */
  follow(): () => void {
    const { panel } = this.view;
    const activated = (id: string | null) => {
      if (id !== this.id.peek()) this.leftOut.value = false;
      this.id.value = id;
    };
    const read = (line: string, selection: Selection | null) => {
      this.line.value = line;
      this.selection.value = selection;
    };
    const stops = [
      effect(() => (panel.value ? watchActive(panel.value, activated) : undefined)),
      effect(() => (this.cell.value ? watchText(this.cell.value, read) : read("", null))),
    ];
    return () => {
      for (const stop of stops) stop();
    };
  }

  pointer(): Pointer | null {
    const [cell, widgets] = [this.cell.peek(), this.view.panel.peek()?.content.widgets];
    return cell && widgets && this.shown.peek() ? { id: cell.model.id, number: widgets.indexOf(cell) + 1 } : null;
  }

  /** Attaches the selected text, or else the cell's source and output. */
  add(): void {
    const [cell, panel, noted] = [this.cell.peek(), this.view.panel.peek(), this.selection.peek()];
    if (!cell || !panel) return;
    const now = (noted?.within === "source" && inEditor(cell)) || noted; // the editor may have told the page late
    const selection = now && { ...now, text: now.text.slice(0, SELECTED_CHARS).toWellFormed() };
    const seen = seenCell(panel, cell.model.id, selection ? "kinds" : "images");
    this.selection.value = null;
    this.adding.value = true;
    const making = this.chat.request("attach_cell", { cell: seen, selection });
    this.view.draft.attach(`cell ${seen.number}`, making);
    const done = () => (this.adding.value = false);
    making.then(done, done);
  }
}
