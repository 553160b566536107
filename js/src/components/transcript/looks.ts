/** Finds the runs of finished steps that only looked. */

import type { Signal } from "@preact/signals";
import type { Part } from "../../state/transcript";
import type { ToolCall } from "../../wire";

const NAMED = 2;

function onlyLooked({ kind, status, approval, caution, output, subagent }: ToolCall): boolean {
  return (
    (kind === "read" || kind === "search") &&
    status === "completed" &&
    (!approval || approval.state === "allowed") &&
    !caution &&
    !subagent &&
    output.every(({ type }) => type === "text")
  );
}

/** A letter for each part: a Look, a Thought, or neither. It subscribes only to steps, so streaming does not wake it. */
export function lettersOf(parts: Signal<Part>[]): string {
  const letter = (part: Signal<Part>, { type } = part.peek()) =>
    type === "thinking" ? "T" : type === "tool" && onlyLooked(part.value as ToolCall) ? "L" : "-";
  return parts.map((part) => letter(part)).join("");
}

/** Where each run of two or more ends, by where it starts. Thoughts between its steps belong to it. */
export function runsIn(letters: string): Map<number, number> {
  return new Map([...letters.matchAll(/L[LT]*L/g)].map(({ index, 0: run }) => [index, index + run.length]));
}

export function titleOf(steps: ToolCall[]): string {
  const files = (paths: string[]) => paths.map((path) => `\`${path.split(/[\\/]/).findLast(Boolean) ?? path}\``);
  const all = [...new Set(steps.flatMap(({ subject, paths }) => subject || files(paths)))];
  const others = all.length > NAMED ? ` and ${all.length - NAMED} more` : "";
  return `Looked ${all.length ? `at ${all.slice(0, NAMED).join(", ")}${others}` : "around"} · ${steps.length} steps`;
}
