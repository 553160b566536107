/** Writes the chat into the open notebook, and keeps a backup in the browser. */

import type { SavedIn, SavePage } from "../wire";
import { backedUp, keepBackup, type Page, type Saved } from "./backup";
import { chatsOf, markCell } from "./document";
import {
  type Cell,
  type Model,
  type NotebookDocument,
  type Outputs,
  openDocument,
  type SavedOutput,
  shownWidget,
  WIDGET_VIEW,
} from "./model";
import { gapInTyping } from "./typing";

const MIME = "application/vnd.notebook-chat+json";
const WIDGET_STATE = "application/vnd.jupyter.widget-state+json";
const CLASS = "notebook-chat-"; // with the anchor, it names the live widget that hides an output
const HEADER = "notebook_chat:";
const EMPTY: SavedOutput = { output_type: "display_data", data: { "text/html": "" }, metadata: {} };
const STUB_TEXT = "Run this cell to resume the chat.";

interface Mark {
  anchor?: string;
}

export async function save(model: Model, saved: SavePage): Promise<SavedIn> {
  const { data } = saved;
  const page = data
    ? ({ record: data[MIME], html: data["text/html"], latex: data["text/latex"] } as Page)
    : await backedUp(saved);
  await gapInTyping(); // a long chat is put back each time its cell is run, just as the person begins to type
  const notebook = openDocument(model);
  if (!page || (notebook && !data && !page.html)) return { path: null, lacking: true };
  if (notebook) {
    writeHeader(notebook, saved);
    markCell(notebook, saved);
    if (!notebook.model.collaborative) takeOver(notebook, saved);
    for (const cell of notebook.model.cells) writePage(cell, saved, page);
    stubWidget(notebook, saved);
  }
  await keepBackup(saved, page);
  return { path: notebook?.path ?? null, lacking: false };
}

/** The static transcript is for when there is no kernel, so it is hidden while the widget is live. */
export function hideSaved(anchor: string): () => void {
  const own = `.${CLASS}${CSS.escape(anchor)}`;
  const style = document.head.appendChild(document.createElement("style"));
  const output = `.jp-OutputArea-child:has(> .jp-OutputArea-output > ${own})`;
  const showMore = `${output} + :has(> .jp-TrimmedOutputs)`; // JupyterLab offers the pages past its 50th output
  style.textContent = `${own}, ${output}, ${showMore} { display: none !important }`;
  return () => style.remove();
}

function writeHeader(notebook: NotebookDocument, { id, metadata }: SavePage): void {
  if (!metadata) return;
  for (const [key, header] of Object.entries(notebook.model.metadata)) {
    const outdated = key in metadata ? metadata[key] === null : (header as Saved | null)?.id === id;
    if (key.startsWith(HEADER) && outdated) notebook.model.deleteMetadata(key);
  }
  for (const [key, header] of Object.entries(metadata)) if (header) setMetadata(notebook, key, header);
}

/** The positions of a cell's outputs that hold this chat: from this run of its cell, and from earlier ones. */
function pagesIn(cell: Cell, saved: SavePage): { own: number[]; stale: number[] } {
  const found = { own: [] as number[], stale: [] as number[] };
  // A copy of the cell that has yet to be run is a chat of its own.
  const alsoMakesIt = chatsOf(cell).includes(saved.id) && /chat\w*\(/i.test(cell.sharedModel.getSource());
  const isCopy = alsoMakesIt && cell.id !== saved.cell && !saved.key.startsWith("name:");
  for (let index = 0; saved.anchor && cell.outputs && index < cell.outputs.length; index++) {
    const { data, metadata } = cell.outputs.get(index);
    const anchor = (metadata.notebook_chat as Mark | undefined)?.anchor;
    const record = data[MIME] as Saved | undefined;
    if (anchor === saved.anchor) found.own.push(index);
    else if (anchor && !isCopy && (record?.id === saved.id || record?.key === saved.key)) found.stale.push(index);
  }
  return found;
}

/** The cell was run in another browser, so this one still has the outputs of the run before. */
function takeOver(notebook: NotebookDocument, saved: SavePage): void {
  const cells = [...notebook.model.cells].map((cell) => ({ outputs: cell.outputs, ...pagesIn(cell, saved) }));
  const { outputs, stale = [] } = cells.find(({ stale }) => stale.length) ?? unwritten(notebook, saved) ?? {};
  if (!outputs || cells.some(({ own }) => own.length)) return;
  const metadata = { notebook_chat: { anchor: saved.anchor } };
  for (const index of stale) outputs.set(index, { ...outputs.get(index).toJSON(), metadata });
  const above = (stale[0] ?? 0) - 1;
  const view = above < 0 ? undefined : outputs.get(above).toJSON();
  const shown = view?.data?.[WIDGET_VIEW] as object | undefined;
  if (view && shown && new Set(saved.widgets).size === 1) {
    outputs.set(above, EMPTY); // or JupyterLab would reuse the renderer, which hid itself as its widget closed
    outputs.set(above, { ...view, data: { ...view.data, [WIDGET_VIEW]: { ...shown, model_id: saved.widgets[0] } } });
  }
}

/** The other run came so soon that this one's output never got its record. Unsure if the cell shows several chats. */
function unwritten(notebook: NotebookDocument, saved: SavePage) {
  const outputs = [...notebook.model.cells].find(({ id }) => id === saved.cell)?.outputs;
  if (!outputs || !saved.anchor) return null;
  const all = Array.from({ length: outputs.length }, (_, index) => outputs.get(index));
  const stale = all.flatMap(({ metadata }, index) => (metadata.notebook_chat ? [index] : []));
  const isBlank = stale.length === 1 && !all.some(({ data }) => data[MIME]);
  const shown = all.map(shownWidget);
  return isBlank && !saved.widgets.some((id) => shown.includes(id)) ? { outputs, stale } : null;
}

/** Only where the kernel's own output still stands: a cleared output stays cleared. */
function writePage(cell: Cell, saved: SavePage, { record, html = "", latex }: Page): void {
  const { outputs, sharedModel } = cell;
  const { own, stale } = pagesIn(cell, saved);
  if (!outputs) return;
  if (own.length) {
    const metadata = { notebook_chat: { anchor: saved.anchor } };
    const data = {
      "text/html": html.replace(CLASS, CLASS + saved.anchor),
      ...(latex && { "text/latex": latex }),
      ...(record !== undefined && { [MIME]: record }),
    };
    const output: SavedOutput = { output_type: "display_data", data, metadata };
    const index = own[saved.page];
    if (index === undefined) outputs.add(output);
    else if (!same(outputs.get(index).toJSON().data, data)) outputs.set(index, output);
    keepOutOfContents(outputs.get(index ?? outputs.length - 1));
  }
  for (const index of [...stale, ...own.slice(saved.count)].sort((a, b) => b - a)) {
    // `outputs.remove` would take it off the screen, but leave it in the document that is saved. A JupyterLab without
    // that method redraws the whole cell when its document changes, so there the output is only emptied.
    if (outputs.remove) sharedModel.updateOutputs(index, index + 1, []);
    else outputs.set(index, EMPTY);
  }
}

/**
 * After any change to a cell's outputs, JupyterLab's table of contents parses the HTML of them all in one task, and
 * would list the replies' headings. It goes by enumerable keys; showing and saving do not.
 */
function keepOutOfContents(output: ReturnType<Outputs["get"]>): void {
  if (Object.hasOwn(output, "data")) return;
  const whole = output.toJSON();
  const data = Object.defineProperty({ ...output.data }, "text/html", { enumerable: false });
  Object.defineProperties(output, { data: { value: data }, toJSON: { value: () => structuredClone(whole) } });
}

/** Without a stand-in for its model, a reopened notebook shows "Error displaying widget: model not found". */
function stubWidget(notebook: NotebookDocument, saved: SavePage): void {
  const shown = new Set<unknown>();
  for (const { outputs } of notebook.model.cells) {
    for (let index = 0; outputs && index < outputs.length; index++) {
      shown.add(shownWidget(outputs.get(index)));
    }
  }
  const widgets = notebook.model.getMetadata("widgets") as Record<string, { state?: object } | undefined> | undefined;
  const entries = Object.entries(widgets?.[WIDGET_STATE]?.state ?? {});
  const state = Object.fromEntries(entries.filter(([id, entry]) => shown.has(id) || entry?.state?.value !== STUB_TEXT));
  for (const id of saved.widgets) {
    if (!shown.has(id)) continue;
    state[id] ??= {
      model_name: "HTMLModel",
      model_module: "@jupyter-widgets/controls",
      model_module_version: "2.0.0",
      state: { value: STUB_TEXT },
    };
  }
  if (!entries.length && !Object.keys(state).length) return;
  setMetadata(notebook, "widgets", { ...widgets, [WIDGET_STATE]: { version_major: 2, version_minor: 0, state } });
}

/** Setting an equal value would mark the notebook as changed. */
function setMetadata(notebook: NotebookDocument, key: string, value: unknown): void {
  if (!same(notebook.model.getMetadata(key), value)) notebook.model.setMetadata(key, value);
}

function same(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const entries = Object.entries(a);
  const other = b as Record<string, unknown>;
  return entries.length === Object.keys(b).length && entries.every(([key, value]) => same(value, other[key]));
}
