/** Inserts, edits and runs the open notebook's cells, at the kernel's request. */

import type { Actions } from "../transport";
import { type Cell, type Model, requireDocument, type SavedOutput } from "./model";
import { readCells } from "./reading";
import { findPanel, runCell } from "./running";

export function cellActions(model: Model): Omit<Actions, "save" | "recall" | "drop_backups" | "list_cells"> {
  const open = (writing = true) => {
    const notebook = requireDocument(model);
    if (writing && notebook.model.readOnly) throw new Error("The notebook is read-only.");
    return { notebook, cells: [...notebook.model.cells] };
  };

  return {
    read_cells: (request) => readCells(open(false).cells, request),

    add_cell({ source, kind, under, run }) {
      const { notebook, cells } = open();
      const above = under.map((id) => cells.findIndex((cell) => cell.id === id)).find((index) => index >= 0);
      const index = above === undefined ? cells.length : above + 1;
      const metadata = kind === "code" ? { trusted: true } : {};
      notebook.model.sharedModel.insertCell(index, { cell_type: kind, source, metadata });
      const cell = open().cells[index] as Cell;
      if (run) {
        findPanel(model)
          .then((panel) => runCell(notebook, cell, panel))
          .catch(() => {});
      }
      return { id: cell.id };
    },

    replace_cell({ id, expected, number, source }) {
      const { notebook, cells } = open();
      const cell = unchanged(cells, id, expected, number);
      if (!cell) return { done: false, lock: null };
      const lock = ["editable", ...(source === null ? ["deletable"] : [])].find(
        (key) => cell.getMetadata(key) === false,
      );
      if (lock) return { done: false, lock };
      if (source === null) notebook.model.sharedModel.deleteCell(cells.indexOf(cell));
      else cell.sharedModel.setSource(source);
      return { done: true, lock: null };
    },

    async run_cell({ id, expected, number, mark }) {
      const panel = await findPanel(model);
      const { notebook, cells } = open(false);
      const cell = unchanged(cells, id, expected, number);
      if (cell?.type !== "code") return { done: false };
      await runCell(notebook, cell, panel, mark);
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

function unchanged(cells: Cell[], id: string, source: string, number: number | null = null): Cell | undefined {
  return (number ? cells.slice(number - 1, number) : cells).find(
    (cell) => cell.id === id && cell.sharedModel.getSource() === source,
  );
}
