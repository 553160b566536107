/** The notebook's panel in JupyterLab and Notebook 7. The way there is private API, so it may not be found. */

import { can, inNotebookPanel, type Lacks } from "./lacks";
import { type Cell, type LuminoSignal, type Model, type NotebookDocument, openDocument, shownWidget } from "./model";

export interface CellWidget {
  model: Cell;
  node: HTMLElement;
  ready?: Promise<void>;
  isDisposed?: boolean;
  headingInfo?: { level: number };
  headingCollapsed?: boolean;
  /** While it is hidden, it is outside the cell's node. */
  outputArea?: { node: HTMLElement };
  outputHidden?: boolean;
  /** Markdown that is shown in place of its editor. */
  rendered?: boolean;
  editor?: {
    host: HTMLElement;
    getSelection(): { start: unknown; end: unknown };
    getOffsetAt(position: unknown): number;
  } | null;
  layout?: { widgets?: { node: HTMLElement; hasClass(name: string): boolean }[] } | null;
  constructor: { execute?(cell: CellWidget, session: unknown, metadata: object): Promise<unknown> };
}

export interface Panel {
  parent?: Panel | null;
  node: HTMLElement;
  context: NotebookDocument;
  isDisposed?: boolean;
  isVisible?: boolean;
  fit?(): void;
  /** Of the tabs above a panel. */
  selectWidget?(panel: Panel): void;
  content: {
    node: HTMLElement;
    outerNode?: HTMLElement;
    widgets: CellWidget[];
    activeCellIndex: number;
    activate?(): void;
    activeCell?: CellWidget | null;
    activeCellChanged?: LuminoSignal<unknown>;
    model?: { cells: { changed: LuminoSignal<unknown> } } | null;
    notebookConfig?: { recordTiming?: boolean };
    scrollToItem?(index: number, align: "center"): Promise<void>;
  };
}

const SEARCH_MS = 1000; // another library's view may never finish rendering
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [20, 2000];
const MISSES = 3; // a cell that is being moved or redrawn may cause one

const panels = new WeakMap<NotebookDocument, Panel>();

/** Any panel of the notebook. */
export async function findPanel(model: Model): Promise<Panel | undefined> {
  const notebook = openDocument(model);
  if (!notebook) return undefined;
  const known = panels.get(notebook);
  if (known && !known.isDisposed) return known;
  const panel = await search(model, notebook);
  if (panel) panels.set(notebook, panel);
  return panel;
}

/**
 * The panel that shows `el`. After a reload that can take seconds, so it keeps looking. Where the page shows that
 * there is one, `lacks` is told what is out of reach. Returns how to stop.
 */
export function watchPanel(model: Model, el: HTMLElement, lacks: Lacks, found: (panel: Panel) => void): () => void {
  const notebook = openDocument(model);
  let [timer, stopped, misses] = [0, false, 0];
  async function look(pause: number): Promise<void> {
    const due = inNotebookPanel(el);
    if (!notebook && el.isConnected) return lacks.set("document", due);
    const panel = notebook && (await search(model, notebook, el));
    if (stopped) return;
    misses = due && !panel ? misses + 1 : 0;
    lacks.set("panel", misses >= MISSES);
    if (panel) {
      const code = panel.content.widgets.find((cell) => cell.model.type === "code");
      lacks.set("docking", !can(panel, "fit"));
      lacks.set("running", Boolean(code) && !can(code?.constructor, "execute"));
      found(panel);
    } else timer = window.setTimeout(look, pause, Math.min(2 * pause, LONGEST_PAUSE_MS));
  }
  void look(FIRST_PAUSE_MS);
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}

/** Calls `changed` when a cell has come, gone or moved. Returns how to stop. */
export function watchCells(panel: Panel, changed: () => void): () => void {
  const signal = panel.content.model?.cells.changed;
  const tell = () => changed();
  signal?.connect(tell);
  return () => signal?.disconnect(tell);
}

/** Up from the widgets that the notebook shows, or from the one that holds `el`. */
function search(model: Model, notebook: NotebookDocument, el?: HTMLElement): Promise<Panel | undefined> {
  const above = async (id: string) => {
    const { views = {} } = (await model.widget_manager?.get_model?.(id)) ?? {};
    return Promise.any(
      Object.values(views).map(async (rendering) => {
        const view = await rendering;
        let panel = el && !view.el?.contains(el) ? null : (view.luminoWidget as Panel | null | undefined);
        while (panel && !(panel.context === notebook && panel.node && panel.content?.node && panel.content.widgets))
          panel = panel.parent;
        return panel ?? Promise.reject();
      }),
    );
  };
  const live = shownWidgets(notebook).filter((id) => model.widget_manager?.has_model?.(id));
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, SEARCH_MS));
  return Promise.race([Promise.any(live.map(above)).catch(() => undefined), late]);
}

function shownWidgets(notebook: NotebookDocument): string[] {
  return [...notebook.model.cells].flatMap(({ outputs }) =>
    Array.from({ length: outputs?.length ?? 0 }, (_, index) => {
      return shownWidget(outputs?.get(index)) ?? [];
    }).flat(),
  );
}
