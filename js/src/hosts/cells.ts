/** Reads, inserts, edits and runs the open notebook's cells, at the kernel's request. */

import type { Actions } from "../transport";
import { type Cell, type Model, type NotebookDocument, openDocument, type SavedOutput } from "./model";

interface EditableCell extends Cell {
  executionCount?: number | null;
  executionState?: string;
  trusted: boolean;
  outputs?: Cell["outputs"] & { clear(wait?: boolean): void };
}

interface Execution {
  onIOPub: (message: { header: { msg_type: string }; content: { wait?: boolean } }) => void;
  done: Promise<{ content: { execution_count: number } }>;
}

type Editable = NotebookDocument & {
  model: {
    readOnly: boolean;
    sharedModel: { insertCell(at: number, cell: object): void; deleteCell(at: number): void };
  };
  sessionContext: {
    session?: { kernel?: { requestExecute(request: object, dispose: true, meta: object): Execution } };
  };
};

const OUTPUT_TYPES = ["stream", "display_data", "execute_result", "error"];
const READ_TYPES = ["text/plain", "text/markdown"];
const IMAGE_TYPES = ["image/png", "image/jpeg"];
// The answer travels in one websocket message, which must stay under 10 MiB.
const TEXT_CHARS = 1_000_000;
const IMAGE_CHARS = 5_000_000;

export function cellActions(model: Model): Omit<Actions, "save" | "recall" | "drop_backups" | "list_cells"> {
  const open = (writing = true) => {
    const notebook = openDocument(model) as Editable | null;
    if (!notebook) throw new Error("The notebook is no longer open in this browser.");
    if (writing && notebook.model.readOnly) throw new Error("The notebook is read-only.");
    return { notebook, cells: [...notebook.model.cells] as EditableCell[] };
  };

  return {
    read_cells({ outputs, only }) {
      const { cells } = open(false);
      const share = only ? TEXT_CHARS : TEXT_CHARS / cells.length;
      return {
        cells: cells.map((cell) => ({
          id: cell.id,
          cell_type: cell.type,
          source: cell.sharedModel.getSource(),
          outputs: outputs && (only ?? cell.id) === cell.id ? brief(cell.outputs?.toJSON() ?? [], share, !!only) : [],
        })),
      };
    },

    add_cell({ source, kind, under, run }) {
      const { notebook, cells } = open();
      const above = under.map((id) => cells.findIndex((cell) => cell.id === id)).find((index) => index >= 0);
      const index = above === undefined ? cells.length : above + 1;
      const metadata = kind === "code" ? { trusted: true } : {};
      notebook.model.sharedModel.insertCell(index, { cell_type: kind, source, metadata });
      const cell = open().cells[index] as EditableCell;
      if (run) execute(notebook, cell);
      return { id: cell.id };
    },

    replace_cell({ id, expected, source }) {
      const { notebook, cells } = open();
      const cell = unchanged(cells, id, expected);
      if (cell && source === null) notebook.model.sharedModel.deleteCell(cells.indexOf(cell));
      else if (source !== null) cell?.sharedModel.setSource(source);
      return { done: Boolean(cell) };
    },

    set_outputs({ id, expected, outputs }) {
      const cell = unchanged(open().cells, id, expected);
      if (!cell?.outputs) return { done: false };
      cell.outputs.clear();
      cell.trusted = true;
      cell.executionCount = null;
      for (const output of outputs) cell.outputs.add(output as SavedOutput);
      return { done: true };
    },
  };
}

function unchanged(cells: EditableCell[], id: string, source: string): EditableCell | undefined {
  return cells.find((cell) => cell.id === id && cell.sharedModel.getSource() === source);
}

/** A widget cannot reach the application's own "run cell" command. */
function execute(notebook: Editable, cell: EditableCell): void {
  const request = { code: cell.sharedModel.getSource(), allow_stdin: false, stop_on_error: false };
  const execution = notebook.sessionContext.session?.kernel?.requestExecute(request, true, { cellId: cell.id });
  if (!execution) return;
  cell.executionState = "running";
  execution.onIOPub = ({ header: { msg_type }, content }) => {
    if (OUTPUT_TYPES.includes(msg_type)) cell.outputs?.add({ ...content, output_type: msg_type });
    else if (msg_type === "clear_output") cell.outputs?.clear(content.wait);
  };
  void execution.done
    .then(({ content }) => content.execution_count)
    .catch(() => null)
    .then((count) => Object.assign(cell, { executionCount: count, executionState: "idle" }));
}

/** Without chats and other widgets, and within `chars` of text. */
function brief(outputs: SavedOutput[], chars: number, images: boolean): object[] {
  const kept = outputs.filter(({ data, metadata }) => {
    return !metadata?.notebook_chat && !Object.keys(data ?? {}).some((mime) => /notebook-chat|widget-view/.test(mime));
  });
  const shown = kept.length > 40 ? [...kept.slice(0, 20), ...kept.slice(-20)] : kept;
  const cut = (value: unknown, joint = "") => {
    const text = [value].flat().join(joint);
    const half = Math.ceil(chars / shown.length / 2);
    return text.length > 2 * half ? `${text.slice(0, half)}\n…\n${text.slice(-half)}` : text;
  };
  let room = images ? IMAGE_CHARS : 0;
  return shown.map((output: SavedOutput & { text?: unknown; traceback?: unknown }) => {
    const { data, text, traceback } = output;
    if (!data) return { text: traceback ? cut(traceback, "\n") : cut(text) };
    const image = IMAGE_TYPES.find((mime) => mime in data);
    const size = image ? String(data[image]).length : 0;
    if (image && size > room) return { text: "[image]" };
    room -= size;
    if (image) return { data: { [image]: data[image] } };
    return { data: Object.fromEntries(READ_TYPES.filter((mime) => mime in data).map((m) => [m, cut(data[m])])) };
  });
}
