/** Reads, inserts, edits and runs the open notebook's cells, at the kernel's request. */

import type { Actions } from "../transport";
import { type Cell, type Model, requireDocument, type SavedOutput } from "./model";
import { findPanel, runCell } from "./running";

const READ_TYPES = ["text/plain", "text/markdown"];
const IMAGE_TYPES = ["image/png", "image/jpeg"];
// The answer travels in one websocket message, which must stay under 10 MiB.
const TEXT_CHARS = 1_000_000;
const IMAGE_CHARS = 5_000_000;

export function cellActions(model: Model): Omit<Actions, "save" | "recall" | "drop_backups" | "list_cells"> {
  const open = (writing = true) => {
    const notebook = requireDocument(model);
    if (writing && notebook.model.readOnly) throw new Error("The notebook is read-only.");
    return { notebook, cells: [...notebook.model.cells] };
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
      const cell = open().cells[index] as Cell;
      if (run)
        findPanel(model)
          .then((panel) => runCell(notebook, cell, panel))
          .catch(() => {});
      return { id: cell.id };
    },

    replace_cell({ id, expected, source }) {
      const { notebook, cells } = open();
      const cell = unchanged(cells, id, expected);
      if (cell && source === null) notebook.model.sharedModel.deleteCell(cells.indexOf(cell));
      else if (source !== null) cell?.sharedModel.setSource(source);
      return { done: Boolean(cell) };
    },

    async run_cell({ id, expected }) {
      const panel = await findPanel(model);
      const { notebook, cells } = open(false);
      const cell = unchanged(cells, id, expected);
      if (cell?.type !== "code") return { done: false };
      await runCell(notebook, cell, panel);
      return { done: true };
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

function unchanged(cells: Cell[], id: string, source: string): Cell | undefined {
  return cells.find((cell) => cell.id === id && cell.sharedModel.getSource() === source);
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
