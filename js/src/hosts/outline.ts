/** Keeps the kernel told of the notebook's cells, without their text, so that a message never has to wait to ask. */

import type { Params } from "../transport";
import { type Cell, type Model, openDocument } from "./model";

type Report = Params<"cells_changed">;
type Entry = Report["added"][number];

const TYPING_MS = 1000;
const CRC = Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 && 0xedb88320);
  return value;
});

/** As `digest_of` in kernel/outline.py. */
function digestOf(source: string): number {
  const bytes = new TextEncoder().encode(source);
  return ~bytes.reduce((crc, byte) => (crc >>> 8) ^ (CRC[(crc ^ byte) & 255] ?? 0), -1) >>> 0;
}

export function watchOutline(model: Model, send: (report: Report) => Promise<unknown>) {
  const cells = openDocument(model)?.model.cells;
  const entries = new WeakMap<object, Entry>();
  let sent: Entry[] = [];
  let [base, version, timer] = [0, 0, 0];
  let typedIn: unknown;

  function due(ms: number) {
    if (ms && timer) return;
    clearTimeout(timer);
    timer = window.setTimeout(flush, ms);
  }

  // The first key in a cell is told at once, and the rest now and then. A cell that starts to run changes otherwise.
  function cellChanged(shared: unknown, change: { sourceChange?: unknown }) {
    if (!change.sourceChange) return flush();
    entries.delete(shared as object);
    due(shared === typedIn ? TYPING_MS : 0);
    typedIn = shared;
  }

  function entryOf({ id, type, sharedModel }: Cell): Entry {
    let entry = entries.get(sharedModel);
    if (!entry) {
      entry = [id, digestOf(sharedModel.getSource()), type === "code"];
      entries.set(sharedModel, entry);
      sharedModel.changed?.connect(cellChanged);
    }
    return entry;
  }

  function flush() {
    if (!timer || !cells) return;
    clearTimeout(timer);
    timer = 0;
    const now = [...cells].map(entryOf);
    const most = Math.min(now.length, sent.length);
    let [start, end] = [0, 0];
    while (start < most && now[start] === sent[start]) start++;
    while (start + end < most && now.at(-1 - end) === sent.at(-1 - end)) end++;
    const [removed, added] = [sent.length - start - end, now.slice(start, now.length - end)];
    const report = { base, version: ++version, start, removed, added };
    [sent, base] = [now, version];
    send(report).catch(() => report.base && restart());
  }

  /** The kernel has nothing, or has missed a report. */
  function restart() {
    [sent, base] = [[], 0];
    due(0);
  }

  const listChanged = () => due(0);
  cells?.changed?.connect(listChanged);
  return {
    flush,
    restart,
    close() {
      clearTimeout(timer);
      cells?.changed?.disconnect(listChanged);
      for (const cell of cells ?? []) cell.sharedModel.changed?.disconnect(cellChanged);
    },
  };
}
