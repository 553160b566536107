/** Hands cells to the kernel in answers of a bounded size. It asks again for whatever is left. */

import { bytes } from "../bytes";
import type { ReadCells, SomeCells } from "../wire";
import type { Cell, SavedOutput } from "./model";
import type { Panel } from "./panel";

const ANSWER_BYTES = 1_000_000; // one cell alone may take more: its piece of source, and its outputs
const SOURCE_CHARS = 500_000;
const OUTPUT_BYTES = 6_000_000;
const OUTPUTS = 1000;
const DATA_CHARS = 1000; // as in kernel/data_urls.py

type Output = SavedOutput & { text?: unknown; traceback?: string[]; name?: string; ename?: string };

export function readCells(all: Cell[], request: ReadCells): SomeCells {
  const { id, start, end } = request;
  const cells = [];
  let size = 0;
  for (const [index, cell] of all.entries()) {
    if (id === null ? index + 1 < start || index >= end : cell.id !== id) continue;
    const read = { ...readCell(cell, request), number: index + 1 };
    size += bytes(read);
    if (cells.length && size > ANSWER_BYTES) break;
    cells.push(read);
  }
  return { cells, total: all.length };
}

/** The cell as this person sees it now. It goes with their command, since the kernel may get to that much later. */
export function seenCell({ content: { widgets } }: Panel, id: string, outputs: ReadCells["outputs"]) {
  const index = widgets.findIndex(({ model }) => model.id === id);
  const cell = widgets[index]?.model as Cell;
  return {
    number: index + 1,
    edited: Boolean(cell.isDirty),
    saved: readCell(cell, { outputs, folded: true, offset: 0 }),
  };
}

function readCell(cell: Cell, { outputs, folded, offset }: Pick<ReadCells, "outputs" | "folded" | "offset">) {
  const exact = cell.sharedModel.getSource();
  const source = folded ? fold(exact) : exact;
  let end = offset + SOURCE_CHARS;
  if ((source.codePointAt(end - 1) ?? 0) > 0xffff) end++;
  return {
    id: cell.id,
    cell_type: cell.type,
    execution_count: cell.executionCount,
    metadata: { editable: cell.getMetadata("editable") !== false },
    source: source.slice(offset, end),
    more: end < source.length ? end : null,
    outputs: readOutputs(cell, outputs),
  };
}

function fold(source: string): string {
  let count = 0;
  return source.replace(/;base64,([A-Za-z0-9+/=]+)/g, (whole, { length }: string) =>
    length < DATA_CHARS ? whole : `;base64,[data ${++count}: ${length.toLocaleString("en-US")} characters]`,
  );
}

/** Without chats and other widgets. Each text gets at most half of the room, so that there is some for a last error. */
function readOutputs({ outputs }: Cell, wanted: ReadCells["outputs"]): object[] {
  const kept: Output[] = [];
  for (let index = 0; outputs && index < outputs.length; index++) {
    const output = outputs.get(index);
    const marks = Object.keys({ ...output.data, ...output.metadata });
    if (marks.some((mark) => /notebook.chat|widget-view/.test(mark))) continue;
    kept.push(wanted === "kinds" && output.type !== "error" ? { output_type: output.type } : output.toJSON());
  }
  const over = kept.length - OUTPUTS;
  if (over > 0) kept.splice(OUTPUTS / 2, over, { output_type: "stream", text: `… ${over} outputs cut …` });

  let room = OUTPUT_BYTES;
  const take = (value: unknown) => {
    const size = bytes(value);
    if (size <= room) room -= size;
    else return undefined;
    return value;
  };
  const cut = (value: unknown) => {
    const text = [value].flat().join("");
    const half = Math.floor(((room / 4) * text.length) / bytes(text));
    const left = text.length - 2 * half;
    const short = left > 0 ? `${text.slice(0, half)}\n… ${left} characters cut …\n${text.slice(half + left)}` : text;
    return take(short) ?? "…";
  };
  return kept.map(({ output_type, name, ename, data, text, traceback }) => {
    const kind = { output_type, name, ename: ename?.slice(0, 100) };
    if (wanted === "kinds") return kind;
    if (!data) return traceback ? { ...kind, traceback: [cut(traceback.join("\n"))] } : { ...kind, text: cut(text) };
    const bundle: Record<string, unknown> = {};
    const notes = new Set<string>();
    for (const [mime, value] of Object.entries(data)) {
      if (wanted === "text" && /^image\/(?!svg)/.test(mime)) notes.add("[image]");
      else bundle[mime] = /^text\/(plain|markdown)/.test(mime) ? cut(value) : take(value);
      if (mime in bundle && bundle[mime] === undefined) notes.add(`[${mime} left out: it is too large]`);
    }
    if (notes.size) bundle["text/plain"] = [...notes, bundle["text/plain"] ?? []].flat().join(" ");
    return { ...kind, data: bundle };
  });
}
