/** What belongs to one showing of a chat, and to nobody else. */

import { computed, effect, signal } from "@preact/signals";
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { findPanel, type Panel, watchCells, watchPanel } from "../hosts/panel";
import { reveal } from "../hosts/revealing";
import { hostTheme, watchTheme } from "../hosts/theme";
import type { Chat } from "./chat";
import { Draft } from "./draft";

/** Longer than the gap in a double click, and shorter than it takes to read a card. */
export const GLANCE_MS = 500;

/** Every view in the page. The one that was used last comes last. */
const views = signal<View[]>([]);

export class View {
  readonly draft: Draft;
  readonly dialog = signal<ComponentChildren>(null);
  readonly searching = signal(false);
  readonly renaming = signal(false);
  readonly expanded = signal(false);
  readonly justDecided = signal(false);
  readonly theme = signal(hostTheme());
  /** Of its notebook, once found. Only JupyterLab and Notebook 7 have one. */
  readonly panel = signal<Panel | null>(null);
  /** Of the live chats in its panel, this is the one that speaks under the cells. */
  readonly foremost = computed(
    () => views.value.findLast(({ chat, panel }) => panel.value === this.panel.value && chat.usable.value) === this,
  );
  /** The widgets of its panel's cells, by id. */
  readonly cells = computed(() => {
    this.reorderings.value;
    return new Map(this.panel.value?.content.widgets.map((cell) => [cell.model.id, cell]));
  });
  private readonly reorderings = signal(0); // a cell that is moved gets a new widget
  private deciding?: ReturnType<typeof setTimeout>;

  /** `el` is its place in the cell's output. */
  constructor(
    private readonly chat: Chat,
    readonly el: HTMLElement,
  ) {
    this.draft = new Draft(chat);
  }

  /** Returns how to stop. */
  start(): () => void {
    this.used();
    const stops = [
      this.draft.start(),
      watchTheme((now) => (this.theme.value = now)),
      watchPanel(this.chat.model, this.el, (panel) => (this.panel.value = panel)),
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

  /** Brings the chat into sight, unless it stands outside its cell. */
  async show(): Promise<void> {
    const panel = this.panel.peek();
    const input = this.draft.input;
    const host = (input?.getRootNode() as ShadowRoot | undefined)?.host ?? null;
    const cell = panel?.content.widgets.find(({ node }) => node.contains(host));
    if (!panel || !cell) return;
    await reveal(panel, cell);
    input?.scrollIntoView({ block: "nearest" });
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
