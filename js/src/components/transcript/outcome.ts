import { dotted, wording } from "../../format";
import type { Chat } from "../../state/chat";
import type { ToolCall } from "../../wire";
import { byWords } from "./facts";

/** How a step came to be allowed or not, for the step's line. */
export function outcome(chat: Chat, { approval, allowed_for_turn }: ToolCall): string {
  if (!approval) return allowed_for_turn ? wording.for_turn : "";
  const { state, choices, chosen, reason, by, edited, takes_reason } = approval;
  if (state === "cancelled") return reason || "Not answered";
  const choice = choices.find(({ id }) => id === chosen);
  const once = choice?.for_turn ? wording.for_turn : state === "allowed" ? "Allowed" : "Rejected";
  const verdict = choice?.kind.endsWith("always") ? `Always ${state}` : once;
  const follows = reason && by !== null && !takes_reason;
  return dotted(
    edited && wording.edited,
    `${verdict}${byWords(chat, by)}${reason && !follows ? `. ${reason}` : ""}`,
    follows && wording.reason_follows,
  );
}
