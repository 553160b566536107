/** What belongs to one showing of a chat, and to nobody else. */

import { signal } from "@preact/signals";
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Chat } from "./chat";
import { Draft } from "./draft";

/** Longer than the gap in a double click, and shorter than it takes to read a card. */
export const GLANCE_MS = 500;

export class View {
  readonly draft: Draft;
  readonly dialog = signal<ComponentChildren>(null);
  readonly searching = signal(false);
  readonly renaming = signal(false);
  readonly expanded = signal(false);
  readonly justDecided = signal(false);
  private deciding?: ReturnType<typeof setTimeout>;

  constructor(chat: Chat) {
    this.draft = new Draft(chat);
  }

  decided(): void {
    this.justDecided.value = true;
    clearTimeout(this.deciding);
    this.deciding = setTimeout(() => (this.justDecided.value = false), GLANCE_MS);
  }

  readonly open = (dialog: ComponentChildren): void => {
    this.dialog.value = dialog;
  };

  readonly closeDialog = (): void => this.open(null);
}

export const ViewContext = createContext<View | null>(null);

export function useView(): View {
  return useContext(ViewContext) as View;
}
