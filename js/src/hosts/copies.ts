/** What Undo keeps of a cell, and what forbids a change to one. */

import { bytes } from "../bytes";
import type { CellPlace, Stepped, Taken } from "../wire";
import type { Cell, SavedCell } from "./model";

export type Treatment = "edit" | "undo edit" | "move" | "delete";
export type Contents = Partial<SavedCell> & { trusted?: boolean; isDirty?: boolean };

const METADATA_BYTES = 20_000; // this much is saved with the step, and more goes with the outputs

export function hindrance(cell: Cell, treatment: Treatment, chat: string | null): Stepped["hindrance"] {
  if (cell.getMetadata("editable") === false) return "editable";
  if (treatment === "delete" && cell.getMetadata("deletable") === false) return "deletable";
  if (treatment === "edit") return null;
  if (holdsChat(cell, chat)) return treatment === "undo edit" ? null : "chat";
  // JupyterLab moves a cell by making a new one, which the outputs of a run would not reach.
  return cell.executionState === "running" ? "running" : null;
}

export function holdsChat({ id, outputs }: Cell, chat: string | null): boolean {
  const shown = Array.from({ length: outputs?.length ?? 0 }, (_, index) => outputs?.get(index));
  return id === chat || shown.some((output) => output?.metadata.notebook_chat);
}

/** Copies cells for one answer, until its room is used up. */
export class Copier {
  private room: number;
  private readonly chat: string | null;

  constructor({ room, chat }: { room: number; chat: string | null }) {
    this.room = room;
    this.chat = chat;
  }

  /** `held` is a digest whose contents the kernel has already. */
  take(cell: Cell, place: CellPlace, held: string | null = null): Taken {
    const state = { present: true, source: null, kind: cell.type, metadata: null, digest: null, place };
    if (holdsChat(cell, this.chat)) return { state, contents: null }; // an old copy of a chat must never come back
    const { metadata, contents } = parts(cell);
    const digest = digestOf(contents);
    const { trusted, isDirty } = cell;
    const copy = digest && digest !== held ? JSON.stringify({ ...contents, trusted, isDirty }) : null;
    return { state: { ...state, metadata, digest }, contents: copy && this.fits(copy) ? copy : null };
  }

  reserve(size: number): void {
    this.room -= size;
  }

  private fits(copy: string): boolean {
    const size = copy.length > this.room ? Infinity : bytes(copy);
    if (size <= this.room) this.room -= size;
    else return false;
    return true;
  }
}

function parts(cell: Cell): { metadata: string | null; contents: Contents } {
  const { metadata, outputs, execution_count, attachments } = cell.sharedModel.toJSON();
  const contents: Contents = {
    ...(outputs?.length && { outputs }),
    ...(typeof execution_count === "number" && { execution_count }),
    ...(Object.keys(attachments ?? {}).length && { attachments }),
  };
  if (bytes(metadata) > METADATA_BYTES) return { metadata: null, contents: { ...contents, metadata } };
  return { metadata: JSON.stringify(metadata), contents };
}

/** Saving sorts keys, so their order is left out. `crypto.subtle` is async, and absent without HTTPS. */
function digestOf(contents: Contents): string {
  const text = JSON.stringify(contents, (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
  let hash = 0x811c9dc5; // FNV-1a
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return text === "{}" ? "" : `${text.length}-${hash >>> 0}`;
}
