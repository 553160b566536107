/** Compares two texts line by line, in a time that stays short however unlike they are. */

import { diffArrays } from "diff";

export interface Line {
  kind: "same" | "added" | "removed";
  text: string;
  /** The stretch that differs from the line it replaces. */
  changed?: [start: number, end: number];
}

/** Past this many moved lines, the rest is shown as removed and added whole. */
const MOST_EDITS = 300;

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function commonEnds(a: ArrayLike<string>, b: ArrayLike<string>): [start: number, end: number] {
  const most = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < most && a[start] === b[start]) start++;
  while (end < most - start && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  return [start, end];
}

/** A line that the other side lacks cannot match, and leaving it out makes most comparisons trivial. */
function sharedLines(lines: string[], other: string[]): string[] {
  const known = new Set(other);
  return lines.filter((line) => known.has(line));
}

export function compare(before: string, after: string): Line[] {
  const [old, now] = [linesOf(before), linesOf(after)];
  const [start, end] = commonEnds(old, now);
  const [a, b] = [old.slice(start, old.length - end), now.slice(start, now.length - end)];
  const runs = diffArrays(sharedLines(a, b), sharedLines(b, a), { maxEditLength: MOST_EDITS }) ?? [];
  const common = runs.flatMap(({ added, removed, value }) => (added || removed ? [] : value));
  const same = (text: string): Line => ({ kind: "same", text });
  const lines = old.slice(0, start).map(same);
  let [i, j] = [0, 0];
  for (const anchor of [...common, null]) {
    const [nextI, nextJ] = anchor === null ? [a.length, b.length] : [a.indexOf(anchor, i), b.indexOf(anchor, j)];
    for (const line of replacement(a.slice(i, nextI), b.slice(j, nextJ))) lines.push(line);
    if (anchor !== null) lines.push(same(anchor));
    [i, j] = [nextI + 1, nextJ + 1];
  }
  return lines.concat(old.slice(old.length - end).map(same));
}

function replacement(removed: string[], added: string[]): Line[] {
  const side = (kind: Line["kind"], lines: string[], others: string[]) =>
    lines.map((text, index): Line => {
      const [start, end] = lines.length === others.length ? commonEnds(text, others[index] as string) : [0, 0];
      return start + end > text.length / 3 ? { kind, text, changed: [start, text.length - end] } : { kind, text };
    });
  return [...side("removed", removed, added), ...side("added", added, removed)];
}
