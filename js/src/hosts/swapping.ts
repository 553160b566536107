/** Undo and Redo of cells. All is checked before anything is touched, and nothing else runs in between. */

import { bytes } from "../bytes";
import type { CellPlace, CellState, CellSwap, SwapCells, Swapped, Taken } from "../wire";
import { type Contents, Copier, hindrance, holdsChat } from "./copies";
import type { Cell, NotebookDocument, SavedCell } from "./model";
import { indexFor, isAt, placeOf } from "./places";

const LATER_WORK_CHARS = 1_000_000; // of one cell, as for an agent's edit
const LATER_WORK_BYTES = 6_000_000;
const NOWHERE: CellPlace = { number: 0, above: [], below: [] };
const ABSENT: CellState = { present: false, source: null, kind: "", metadata: null, digest: null, place: NOWHERE };

interface Job extends CellSwap {
  cell: Cell | undefined;
  /** What it holds is to be replaced, or it is to come or go. */
  due: boolean;
  /** It is not as it was left. */
  altered: boolean;
}

export function swapCells(notebook: NotebookDocument, request: SwapCells): Swapped {
  const cells = new Map([...notebook.model.cells].map((cell) => [cell.id, cell]));
  const before = [...cells.keys()];
  const jobs = request.cells.map((swap) => jobFor(swap, cells.get(swap.id)));
  const { order, shifted, strayed, starts } = play(before, request, jobs);

  const answer: Swapped = { conflicts: [], hindrances: {}, replaced: {}, starts: [], bare: [] };
  let laterWork = 0;
  for (const { id, cell, wanted, due, altered, overwrite } of jobs) {
    if (!overwrite && ((due && altered) || (wanted.present && strayed.has(id)))) answer.conflicts.push(id);
    if (!cell || !(due || shifted.has(id))) continue;
    const remade = !wanted.present || (due && !isKind(cell, wanted));
    const source = due && altered ? cell.sharedModel.getSource() : "";
    laterWork += bytes(source);
    const why =
      hindrance(cell, remade ? "delete" : shifted.has(id) ? "move" : "undo edit", request.chat) ??
      (source.length > LATER_WORK_CHARS || (source && laterWork > LATER_WORK_BYTES) ? "too_large" : null);
    if (why) answer.hindrances[id] = why;
  }
  if (request.trial || answer.conflicts.length || Object.keys(answer.hindrances).length) return answer;

  const copier = new Copier(request);
  copier.reserve(laterWork);
  const due = jobs.filter((job) => job.due);
  for (const job of due) answer.replaced[job.id] = take(job, before, copier);

  const shared = notebook.model.sharedModel;
  const indexOf = (id?: string) => [...notebook.model.cells].findIndex((cell) => cell.id === id);
  const fresh = new Map<string, object>();
  for (const job of due) {
    const { id, cell, wanted, contents } = job;
    let needsContents = wanted.present;
    if (cell && wanted.present && isKind(cell, wanted)) {
      const same = wanted.digest === null || wanted.digest === answer.replaced[id]?.state.digest;
      needsContents = !same && cell.type === "code" && !holdsChat(cell, request.chat);
      cell.sharedModel.setSource(wanted.source ?? "");
      if (needsContents) showOutputs(cell, asSaved(job));
    } else {
      if (wanted.present) fresh.set(id, asSaved(job));
      if (cell) shared.deleteCell(indexOf(id));
    }
    if (needsContents && wanted.digest && !contents) answer.bare.push(id);
  }
  for (const [index, id] of order.entries()) {
    const saved = fresh.get(id);
    if (!saved && !shifted.has(id)) continue;
    const [from, to] = [indexOf(id), indexOf(order[index - 1]) + 1];
    if (saved) shared.insertCell(to, saved);
    else if (from !== to) shared.moveCell(from, from < to ? to - 1 : to);
  }
  return { ...answer, starts };
}

function jobFor(swap: CellSwap, cell: Cell | undefined): Job {
  const { expected, wanted } = swap;
  const holds = (state: CellState) =>
    cell ? state.present && cell.sharedModel.getSource() === state.source && isKind(cell, state) : !state.present;
  const onlyMoves = cell && (["present", "source", "kind"] as const).every((key) => expected[key] === wanted[key]);
  return { ...swap, cell, due: !onlyMoves && !holds(wanted), altered: !holds(expected) };
}

function isKind(cell: Cell, { kind }: CellState): boolean {
  return !kind || cell.type === kind;
}

/** The order that the cells are to have. `strayed` are those that somebody has moved since. */
function play(before: string[], { shifts }: SwapCells, jobs: Job[]) {
  const order = [...before];
  const [shifted, strayed] = [new Set<string>(), new Set<string>()];
  const starts = shifts.map(({ id, start, end, past }) => {
    const at = order.indexOf(id);
    if (at >= 0 && !start) return null; // somebody has already brought it back
    const found = at < 0 ? null : placeOf(order, id);
    const astray = found && start && end && !isAt(order, id, start);
    if (found) order.splice(at, 1);
    const to = end ? indexFor(order, end, past) : -1;
    if (end) order.splice(to, 0, id);
    if (to === at) return null;
    if (astray) strayed.add(id);
    shifted.add(id);
    return found;
  });
  for (const { id, wanted } of jobs) {
    const at = order.indexOf(id);
    if (wanted.present && at < 0) order.splice(indexFor(order, wanted.place), 0, id);
    if (!wanted.present && at >= 0) order.splice(at, 1);
  }
  return { order, shifted, strayed, starts };
}

function take({ id, cell, altered, held }: Job, order: string[], copier: Copier): Taken {
  if (!cell) return { state: ABSENT, contents: null };
  const taken = copier.take(cell, placeOf(order, id), held);
  if (altered) taken.state.source = cell.sharedModel.getSource();
  return taken;
}

function asSaved({ id, wanted, contents }: Job): SavedCell & Contents {
  const { trusted, metadata: large, ...rest }: Contents = JSON.parse(contents ?? "{}");
  const metadata = { ...(large ?? JSON.parse(wanted.metadata ?? "{}")) };
  // Outputs have the trust that they had when they were copied, whatever a saved step may say.
  if (rest.outputs && Boolean(metadata.trusted) !== trusted) metadata.trusted = trusted;
  return { ...rest, id, cell_type: wanted.kind || "code", source: wanted.source ?? "", metadata };
}

function showOutputs(
  cell: Cell,
  { outputs = [], execution_count = null, metadata, isDirty }: SavedCell & Contents,
): void {
  cell.outputs?.clear();
  cell.trusted = metadata.trusted === true;
  cell.setMetadata("trusted", metadata.trusted); // by which the server signs the notebook as it is saved
  Object.assign(cell, { executionCount: execution_count, isDirty: Boolean(isDirty) });
  for (const output of outputs) cell.outputs?.add(output);
}
