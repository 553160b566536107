/** Moves one showing of a chat between its cell and the column beside its notebook. */

import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { Column } from "../hosts/column";
import { openDocument } from "../hosts/model";
import type { Panel } from "../hosts/panel";
import { stash, stashed } from "../hosts/stash";
import type { Chat } from "./chat";
import type { View } from "./view";

const [NARROWEST, USUAL] = [300, 440];
const LEFT_TO_CELLS = 360;
const PANEL_DUE_MS = 500;

/** Those that have a column. A panel has only one. */
const holders = signal<Dock[]>([]);

export class Dock {
  readonly docked = computed(() => holders.value.includes(this));
  readonly possible = computed(
    () =>
      Boolean(this.view.panel.value) &&
      !this.view.lacks.found.value.includes("docking") &&
      !this.chat.state.closed.value,
  );
  readonly widest = computed(() => Math.round(Math.max(this.room.value / 2, this.room.value - LEFT_TO_CELLS)));
  readonly narrowest = computed(() => Math.min(NARROWEST, this.widest.value));
  readonly width = computed(() => this.fitted(this.chosenWidth.value));
  private readonly room = signal(0);
  private readonly chosenWidth = signal(USUAL);
  private closeColumn?: () => void;

  constructor(
    private readonly chat: Chat,
    private readonly view: View,
  ) {}

  /** Returns how to stop. */
  start(): () => void {
    const { chat, view } = this;
    const { host } = view;
    // Or it would flash up in its cell, and push the cells below about.
    const unhide = () => host.style.removeProperty("display");
    if (chat.dockChoice.wanted.peek() && openDocument(chat.model)) host.style.display = "none";
    const timer = setTimeout(unhide, PANEL_DUE_MS);
    const stop = effect(() => {
      const panel = view.panel.value;
      if (!panel) return;
      unhide();
      const shown = holders.value.some((holder) => holder.chat === chat && holder.view.panel.value === panel);
      if (!this.possible.value || !chat.dockChoice.wanted.value) untracked(() => this.leave());
      else if (!shown && chat.usable.value) untracked(() => this.enter(panel));
    });
    return () => {
      clearTimeout(timer);
      unhide();
      stop();
      this.leave();
    };
  }

  /** At the person's word. The focus goes along. */
  async toggle(): Promise<void> {
    const { view } = this;
    const [panel, focused, docking] = [view.panel.peek(), view.focused(), !this.docked.peek()];
    batch(() => {
      view.expanded.value = false;
      this.chat.dockChoice.choose(docking);
      if (docking && panel) this.enter(panel);
    });
    await view.show(() => view.focus(focused));
  }

  resize(pixels: number): void {
    this.chosenWidth.value = this.fitted(pixels);
    stash("dock-width", this.chosenWidth.peek(), "localStorage");
  }

  private fitted(pixels: number): number {
    return Math.round(Math.min(this.widest.value, Math.max(NARROWEST, pixels)));
  }

  private enter(panel: Panel): void {
    const holder = holders.peek().find(({ view }) => view.panel.peek() === panel);
    if (holder && holder.chat !== this.chat) {
      holder.chat.dockChoice.choose(false);
      this.chat.dockChoice.choose(true); // the other may be this very chat, from before a restart
    }
    holder?.leave();
    this.chosenWidth.value = Number(stashed("dock-width", "localStorage")) || this.chosenWidth.peek();
    const measure = () => {
      this.room.value = panel.node.offsetWidth || this.room.peek() || innerWidth; // a hidden tab has no width
    };
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(panel.node, { box: "border-box" });
    const column = this.keepingPlace(() => new Column(panel, this.view.host, this.view.el));
    const stop = effect(() => column.resize(this.width.value));
    void column.coversCells().then((covers) => covers && this.view.lacks.set("docking", true));
    this.closeColumn = () => {
      stop();
      observer.disconnect();
      this.keepingPlace(() => column.close());
    };
    holders.value = [...holders.peek(), this];
  }

  private leave(): void {
    if (!this.closeColumn) return;
    this.closeColumn();
    this.closeColumn = undefined;
    holders.value = holders.peek().filter((holder) => holder !== this);
  }

  private keepingPlace<T>(move: () => T): T {
    const focused = this.view.focused();
    this.view.scroller?.beforeMove();
    const result = move();
    focused?.focus({ preventScroll: true });
    return result;
  }
}
