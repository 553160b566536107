/** The words of a reply's footer. A figure is exact, or marked as an estimate or a lower bound, or absent. */

import { count, dollars, plural, wording } from "../../format";
import type { Chat } from "../../state/chat";
import type { Heading, TokenSplit } from "../../wire";

const STOPS = new Map(Object.entries(wording.stops));
const MEANINGS = {
  reported: undefined,
  estimated: "Estimated from list prices",
  at_least: "Only part of the cost is known",
  simulated: "Nothing was charged",
};

export function stopWords({ stop_reason, streaming, failure }: Heading): string {
  const reason = streaming ? "interrupted" : stop_reason; // the kernel went before the reply could end
  if (!reason || failure) return "";
  return STOPS.get(reason) ?? `Stopped: ${reason.replaceAll("_", " ")}`;
}

export function tokenWords({ tokens, tokens_at_least }: Heading): string {
  return tokens ? `${tokens_at_least ? "≥ " : ""}${plural(tokens, "token")}` : "";
}

export function splitWords({ input, cache_read, cache_write, output, thinking }: TokenSplit): string {
  const figures: [number | null, string][] = [
    [input, "in"],
    [cache_read || null, "read from cache"],
    [cache_write || null, "written to cache"],
    [output, thinking ? `out (${count(thinking)} thinking)` : "out"],
  ];
  return figures.flatMap(([figure, words]) => (figure === null ? [] : `${count(figure)} ${words}`)).join(" · ");
}

/** The amount, and what its mark means. */
export function costWords({ cost, cost_basis }: Heading): [words: string, meaning?: string] {
  return cost === null ? [""] : [wording.costs[cost_basis].replace("{}", () => dollars(cost)), MEANINGS[cost_basis]];
}

/** Who answered a request, unless it is the only person that the chat has known. */
export function byWords({ state, transcript }: Chat, by: string | null): string {
  const people = transcript.entries
    .peek()
    .map(({ heading }) => heading.peek())
    .filter(({ role }) => role === "person");
  const alone = state.people.peek().length < 2 && people.every(({ author }) => author === by);
  return by && !alone ? ` by ${by}` : "";
}
