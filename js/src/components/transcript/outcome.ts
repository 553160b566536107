import type { Approval } from "../../wire";

/** How a step's approval ended, for the step's line. */
export function outcome({ state, choices, chosen, reason }: Approval, by: string): string {
  if (state === "cancelled") return reason || "Not answered";
  const lasting = choices.find(({ id }) => id === chosen)?.kind.endsWith("always");
  const word = state === "allowed" ? "allowed" : "rejected";
  const verdict = lasting ? `Always ${word}` : word.replace(/./, (letter) => letter.toUpperCase());
  return `${verdict}${by}${reason ? `. ${reason}` : ""}`;
}
