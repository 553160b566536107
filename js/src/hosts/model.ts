/** The parts of anywidget's model, and of JupyterLab's objects behind it, that we use. */

import { can } from "./lacks";

export interface Model {
  get(name: "height"): number;
  get(name: "_polling" | "_has_kernel" | "dock"): boolean;
  get(name: "_bundle" | "_key" | "_id"): string;
  /** Only the widget under a `%%chat` cell has these. */
  get(name: "_question" | "_cell" | "_last_words"): string | null | undefined;
  off(event: string, callback: (content: never) => void): void;
  on(event: string, callback: (content: never) => void): void;
  send(content: unknown): void;
  widget_manager?: {
    context?: Partial<NotebookDocument>;
    kernel?: Kernel;
    rendermime?: { linkHandler?: { handleLink(node: HTMLElement, path: string): void } | null };
    has_model?(id: string): boolean;
    get_model?(id: string): Promise<WidgetModel | undefined>;
  };
}

/** The model of ipywidgets, of which anywidget's is a part. */
interface WidgetModel {
  views?: Record<string, Promise<{ el?: HTMLElement; luminoWidget?: unknown }>>;
  comm?: unknown;
  comm_live?: boolean;
}

export interface LuminoSignal<T> {
  connect(slot: (sender: unknown, value: T) => void): void;
  disconnect(slot: (sender: unknown, value: T) => void): void;
}

export interface Kernel {
  statusChanged?: LuminoSignal<string>;
  connectionStatusChanged?: LuminoSignal<string>;
  disposed?: LuminoSignal<unknown>;
  requestExecute(request: object, dispose: true, metadata: object): Execution;
}

export interface Execution {
  onIOPub: (message: {
    header: { msg_type: string };
    content: Omit<SavedOutput, "output_type"> & { wait?: boolean; transient?: { display_id?: string } };
  }) => void;
  done: Promise<{ content: { execution_count?: number } }>;
}

export interface SavedOutput {
  output_type: string;
  data?: Record<string, unknown>;
  metadata?: Record<string, unknown>;
}

export interface Outputs {
  changed?: LuminoSignal<unknown>;
  length: number;
  get(index: number): {
    type: string;
    data: Record<string, unknown>;
    metadata: Record<string, unknown>;
    toJSON(): SavedOutput;
  };
  set(index: number, output: SavedOutput): void;
  add(output: SavedOutput): void;
  clear(wait?: boolean): void;
  remove?(index: number): void;
  fromJSON(outputs: SavedOutput[]): void;
  toJSON(): SavedOutput[];
}

export interface SavedCell {
  id: string;
  cell_type: string;
  source: string;
  metadata: Record<string, unknown>;
  outputs?: SavedOutput[];
  execution_count?: number | null;
  attachments?: object;
}

export interface Cell {
  id: string;
  type: string;
  outputs?: Outputs;
  executionCount?: number | null;
  executionState?: string;
  trusted: boolean;
  /** Its source has changed since it was run, which JupyterLab marks. */
  isDirty?: boolean;
  getMetadata(key: string): unknown;
  setMetadata(key: string, value: unknown): void;
  sharedModel: {
    changed?: LuminoSignal<{ sourceChange?: unknown }>;
    toJSON(): SavedCell;
    getSource(): string;
    setSource(source: string): void;
    updateOutputs(start: number, end: number, outputs: SavedOutput[]): void;
  };
}

export interface NotebookDocument {
  path: string;
  fileChanged?: LuminoSignal<unknown>;
  pathChanged?: LuminoSignal<unknown>;
  save(): Promise<void>;
  sessionContext: { session?: { kernel?: Kernel } };
  model: {
    collaborative?: boolean;
    readOnly: boolean;
    deletedCells?: string[];
    sharedModel: {
      insertCell(at: number, cell: object): void;
      deleteCell(at: number): void;
      moveCell(from: number, to: number): void;
    };
    cells: Iterable<Cell> & { changed?: LuminoSignal<unknown> };
    metadata: Record<string, unknown>;
    getMetadata(key: string): unknown;
    setMetadata(key: string, value: unknown): void;
    deleteMetadata(key: string): void;
  };
}

/** The open notebook, in JupyterLab and Notebook 7. VS Code has a dummy that accepts everything and saves nothing. */
export function openDocument(model: Model): NotebookDocument | null {
  const context = model.widget_manager?.context;
  return typeof context?.path === "string" && isAsKnown(context) ? (context as NotebookDocument) : null;
}

/** One that has only some of what we use would fail halfway through a change, so it counts as none. */
function isAsKnown(context: Partial<NotebookDocument>): boolean {
  const { model, sessionContext } = context;
  if (!sessionContext || !model?.cells?.[Symbol.iterator]) return false;
  const [cell] = model.cells;
  return (
    can(context, "save") &&
    can(model, "getMetadata", "setMetadata", "deleteMetadata") &&
    can(model.sharedModel, "insertCell", "deleteCell", "moveCell") &&
    (!cell || (can(cell, "getMetadata", "setMetadata") && can(cell.sharedModel, "getSource", "setSource", "toJSON")))
  );
}

export function requireDocument(model: Model): NotebookDocument {
  const notebook = openDocument(model);
  if (!notebook) throw new Error("The notebook is no longer open in this browser.");
  return notebook;
}

export const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";

/** The id of the model that an output shows. */
export function shownWidget(output: Pick<SavedOutput, "data"> | undefined): string | undefined {
  return (output?.data?.[WIDGET_VIEW] as { model_id?: string } | undefined)?.model_id;
}
