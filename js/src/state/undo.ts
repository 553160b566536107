/** What of a turn can go back, and asking the kernel for that. */

import { count } from "../format";
import type { Change, Heading } from "../wire";
import type { Chat } from "./chat";

const NAMED = 5;

/** The changes were changed again since. `rest` says whether others could go back without them. */
export interface Clash {
  changes: Change[];
  redo: boolean;
  rest: boolean;
}

export type Answer = "overwrite" | "rest" | "cancel";

export function isOver({ streaming, stop_reason }: Heading): boolean {
  return !streaming && stop_reason !== "still_running";
}

/** With the obstacle that only a browser knows of. */
export function withinReach(changes: Change[], editsCells: boolean): Change[] {
  const obstacle = "No open page can edit this notebook's cells.";
  return editsCells ? changes : changes.map((c) => (c.kind === "cell" && !c.obstacle ? { ...c, obstacle } : c));
}

/** Those that go back together. */
export function due(changes: Change[], redo: boolean): Change[] {
  return changes.filter(({ obstacle, scanned, undone }) => !obstacle && !scanned && undone === redo);
}

export function extent(changes: Change[]): "undone" | "partly_undone" | null {
  if (!changes.some(({ undone }) => undone)) return null;
  return changes.every(({ undone, scanned }) => undone || scanned) ? "undone" : "partly_undone";
}

/** The first few names, and how many are left. */
export function named(changes: Change[]): [names: string[], more: string] {
  const left = changes.length - NAMED;
  return [changes.slice(0, NAMED).map(({ name }) => name), left > 0 ? ` and ${count(left)} more` : ""];
}

/** At most `most`, in their order. What is lost, and what is rare, is the last to be left out. */
export function foremost(changes: Change[], most: number): Change[] {
  const weight = ({ facts, kind }: Change) => 2 * +facts.some(({ loss }) => loss) + +(kind !== "variable");
  const chosen = new Set(changes.toSorted((a, b) => weight(b) - weight(a)).slice(0, most));
  return changes.filter((change) => chosen.has(change));
}

/** Resolves to false if the person cancels. Later work is replaced only where they were asked about it. */
export async function exchange(
  chat: Pick<Chat, "request">,
  { id: message, changes }: Heading,
  chosen: Change[],
  ask: (clash: Clash) => Promise<Answer>,
): Promise<boolean> {
  const redo = chosen.some(({ undone }) => undone);
  let only = chosen.map(({ id }) => id);
  let overwrite: string[] = [];
  for (;;) {
    const { conflicts } = await chat.request("undo", { message, redo, only, overwrite });
    if (!conflicts.length) return true;
    const clashing = new Set(conflicts);
    const others = only.filter((id) => !clashing.has(id));
    // A conflict may be in an alias, which goes along unchosen.
    const rest = others.length > 0 && others.length < only.length;
    const answer = await ask({ changes: changes.filter(({ id }) => clashing.has(id)), redo, rest });
    if (answer === "cancel") return false;
    if (answer === "rest") only = others;
    else overwrite = [...overwrite, ...conflicts];
  }
}
