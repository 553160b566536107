/** Inserts, edits, moves, deletes and runs the open notebook's cells, at the kernel's request. */

import type { Actions } from "../transport";
import type { MoveCell, ReplaceCell, Stepped } from "../wire";
import { Copier, hindrance, type Treatment } from "./copies";
import { type Cell, type Model, requireDocument, type SavedOutput } from "./model";
import { findPanel } from "./panel";
import { placeOf } from "./places";
import { readCells } from "./reading";
import { runCell } from "./running";
import { swapCells } from "./swapping";

const UNTOUCHED: Stepped = { done: false, hindrance: null, old: null, place: null };

export function cellActions(
  model: Model,
): Omit<Actions, "save" | "list_backup" | "recall" | "drop_backups" | "list_cells"> {
  const open = (writing = true) => {
    const notebook = requireDocument(model);
    if (writing && notebook.model.readOnly) throw new Error("The notebook is read-only.");
    return { notebook, cells: [...notebook.model.cells] };
  };

  /** `act` is given the cell and its index, unless this is a trial. */
  const step = (request: ReplaceCell | MoveCell, treatment: Treatment, act: (cell: Cell, at: number) => void) => {
    const { cells } = open();
    const cell = unchanged(cells, request.id, request.expected, request.number);
    const answer: Stepped = { ...UNTOUCHED, hindrance: cell ? hindrance(cell, treatment, request.chat) : null };
    if (!cell || answer.hindrance) return answer;
    const old = new Copier(request).take(cell, placeOf(idsOf(cells), cell.id));
    if (request.trial) old.contents &&= "{}";
    else act(cell, cells.indexOf(cell));
    return { ...answer, done: true, old };
  };

  return {
    read_cells: (request) => readCells(open(false).cells, request),

    add_cell({ source, kind, under, run }) {
      const { notebook, cells } = open();
      const above = under.map((id) => cells.findIndex((cell) => cell.id === id)).find((index) => index >= 0);
      const index = under[0] === "" ? 0 : above === undefined ? cells.length : above + 1;
      const metadata = kind === "code" ? { trusted: true } : {};
      notebook.model.sharedModel.insertCell(index, { cell_type: kind, source, metadata });
      const cell = open().cells[index] as Cell;
      if (run) {
        findPanel(model)
          .then((panel) => runCell(notebook, cell, panel))
          .catch(() => {});
      }
      return { id: cell.id, place: placeOf(idsOf(open().cells), cell.id) };
    },

    replace_cell(request) {
      const { source } = request;
      if (source !== null) return step(request, "edit", (cell) => cell.sharedModel.setSource(source));
      return step(request, "delete", (_, at) => open().notebook.model.sharedModel.deleteCell(at));
    },

    move_cell(request) {
      const { notebook, cells } = open();
      const order = idsOf(cells).filter((id) => id !== request.id);
      const to = request.under === null ? 0 : order.indexOf(request.under) + 1;
      if (request.under !== null && !to) throw new Error("The cell to put it under is not in the notebook.");
      order.splice(to, 0, request.id);
      if (cells[to]?.id === request.id) throw new Error("That cell is already there, so nothing was moved.");
      const answer = step(request, "move", (_, at) => notebook.model.sharedModel.moveCell(at, to));
      return { ...answer, place: placeOf(order, request.id) };
    },

    swap_cells: (request) => swapCells(open().notebook, request),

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

function idsOf(cells: Cell[]): string[] {
  return cells.map(({ id }) => id);
}

function unchanged(cells: Cell[], id: string, source: string, number: number | null = null): Cell | undefined {
  return (number ? cells.slice(number - 1, number) : cells).find(
    (cell) => cell.id === id && cell.sharedModel.getSource() === source,
  );
}
