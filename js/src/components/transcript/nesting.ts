/** Sorts a reply's parts, which are one flat list, under the subagents whose steps they are. */

import { computed, type ReadonlySignal, type Signal } from "@preact/signals";
import { typedIn } from "../../state/answers";
import type { Chat } from "../../state/chat";
import type { Entry, Part } from "../../state/transcript";
import type { ToolCall } from "../../wire";

export const TOP = -1;

/** The positions of the parts that lie directly under each position. */
export type Nesting = Map<number, number[]>;

/** It subscribes only to steps, so streaming text does not wake it. */
function parentsOf(parts: Signal<Part>[]): number[] {
  const subagents = new Map<string | null, number>();
  return parts.map((part, index) => {
    if (part.peek().type !== "tool") return TOP;
    const { id, parent, subagent } = part.value as ToolCall;
    const position = subagents.get(parent) ?? TOP;
    if (subagent) subagents.set(id, index);
    return position;
  });
}

export function nestingOf(entry: Entry): ReadonlySignal<Nesting> {
  const shape = computed(() => JSON.stringify(parentsOf(entry.parts.value)));
  return computed(() => {
    const parents: number[] = JSON.parse(shape.value);
    return Map.groupBy(parents.keys(), (index) => parents[index] as number);
  });
}

export function below(nesting: Nesting, position: number): number[] {
  return (nesting.get(position) ?? []).flatMap((index) => [index, ...below(nesting, index)]);
}

export function isAsking({ approval }: ToolCall): boolean {
  return approval?.state === "pending";
}

export function mustBeSeen(chat: Chat, step: ToolCall): boolean {
  return isAsking(step) || isPrinting(step) || Boolean(step.approval && typedIn(chat, step.approval.id).value);
}

export function isOpen({ status, approval }: ToolCall): boolean {
  return (status === "pending" || status === "in_progress") && approval?.state !== "rejected";
}

export function isPrinting({ status, language, output }: ToolCall): boolean {
  return status === "in_progress" && language === "bash" && output.at(-1)?.type === "text";
}
