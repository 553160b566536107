/** What belongs to one showing of a chat, and to nobody else. */

import { computed, effect, signal } from "@preact/signals";
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Scroller } from "../components/transcript/scroller";
import { Lacks } from "../hosts/lacks";
import { type CellWidget, findPanel, type Panel, watchCells, watchPanel } from "../hosts/panel";
import { bringForward, cellAround, scrollTo } from "../hosts/revealing";
import { hostTheme, watchTheme } from "../hosts/theme";
import { ActiveCell } from "./active";
import type { Chat } from "./chat";
import { Dock } from "./dock";
import { Draft } from "./draft";
import { Edits } from "./edits";

/** Longer than the gap in a double click, and shorter than it takes to read a card. */
export const GLANCE_MS = 500;

/** Every view in the page. The one that was used last comes last. */
const views = signal<View[]>([]);

export class View {
  /** Holds all of it, in a shadow root. It stands in `el`, unless it is docked. */
  readonly host = document.createElement("div");
  readonly draft: Draft;
  readonly edits: Edits;
  readonly dock: Dock;
  readonly active: ActiveCell;
  readonly dialog = signal<ComponentChildren>(null);
  readonly searching = signal(false);
  readonly renaming = signal(false);
  readonly expanded = signal(false);
  readonly justDecided = signal(false);
  readonly theme = signal(hostTheme());
  /** Of its notebook, once found. Only JupyterLab and Notebook 7 have one. */
  readonly panel = signal<Panel | null>(null);
  readonly lacks = new Lacks();
  /** Of the live chats in its panel, this is the one that speaks under the cells: the docked one, or the last used. */
  readonly foremost = computed((): boolean => {
    const live = views.value.filter(({ chat, panel }) => panel.value === this.panel.value && chat.usable.value);
    return (live.find(({ dock }) => dock.docked.value) ?? live.at(-1)) === this;
  });
  /** The widgets of its panel's cells, by id. */
  readonly cells = computed(() => {
    this.reorderings.value;
    return new Map(this.panel.value?.content.widgets.map((cell) => [cell.model.id, cell]));
  });
  scroller?: Scroller;
  private readonly reorderings = signal(0); // a cell that is moved gets a new widget
  private deciding?: ReturnType<typeof setTimeout>;

  /** `el` is its place in the cell's output. */
  constructor(
    private readonly chat: Chat,
    readonly el: HTMLElement,
  ) {
    this.active = new ActiveCell(chat, this);
    this.draft = new Draft(chat, () => this.active.pointer());
    this.edits = new Edits(chat, this.draft);
    this.dock = new Dock(chat, this);
  }

  /** Returns how to stop. */
  start(): () => void {
    this.used();
    const stops = [
      this.draft.start(),
      this.edits.start(),
      this.active.follow(),
      watchTheme((now) => (this.theme.value = now)),
      watchPanel(this.chat.model, this.el, this.lacks, (panel) => (this.panel.value = panel)),
      this.followCells(),
    ];
    return () => {
      for (const stop of stops) stop();
      views.value = views.peek().filter((view) => view !== this);
    };
  }

  readonly used = (): void => {
    if (views.peek().at(-1) !== this) views.value = [...views.peek().filter((view) => view !== this), this];
  };

  /**
   * Brings it into sight, from a hidden tab or a cell far off screen too. That takes some frames, so `takeFocus` is
   * called only if the person has not gone elsewhere meanwhile.
   */
  async show(takeFocus: () => unknown): Promise<void> {
    const panel = this.panel.peek();
    if (panel) bringForward(panel);
    const holder = () => this.focused() ?? document.activeElement;
    const before = holder();
    if (!this.dock.docked.peek()) {
      await this.showCell();
      if (holder() !== before && holder() !== document.body) return;
      this.draft.input?.scrollIntoView({ block: "nearest" }); // the chat may be taller than the window
    }
    takeFocus();
  }

  async showCell(): Promise<void> {
    const panel = this.panel.peek();
    const cell = panel && cellAround(panel, this.el);
    if (cell) await scrollTo(panel, cell, this.el);
    else this.el.scrollIntoView({ block: "center" });
  }

  focused(): HTMLElement | null {
    return (this.host.shadowRoot?.activeElement ?? null) as HTMLElement | null;
  }

  /** On `wanted` if that can still take it, else on the open dialog or the input. */
  focus(wanted?: HTMLElement | null): void {
    wanted?.focus({ preventScroll: true });
    if (wanted && this.focused() === wanted) return;
    (this.host.shadowRoot?.querySelector<HTMLElement>(".sheet") ?? this.draft).focus({ preventScroll: true });
  }

  /** In place of `start`, for replies under a `%%chat` cell. They are never foremost, and need the panel only for links. */
  startUnderCell(): () => void {
    void findPanel(this.chat.model).then((panel) => (this.panel.value = panel ?? null));
    const stops = [watchTheme((now) => (this.theme.value = now)), this.followCells()];
    return () => {
      for (const stop of stops) stop();
    };
  }

  private followCells(): () => void {
    return effect(() => (this.panel.value ? watchCells(this.panel.value, () => this.reorderings.value++) : undefined));
  }

  /** Whether any chat has its place in this cell. */
  isChatCell({ node }: CellWidget): boolean {
    return views.value.some(({ el, panel }) => panel.value && node.contains(el));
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
