import { computed } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { Entry } from "../../state/transcript";
import { MessageView } from "./MessageView";
import { Replaced } from "./Replaced";

/** Several personas' replies to one question share a row. */
function rowsOf(entries: Entry[]): Entry[][] {
  const rows: Entry[][] = [];
  for (const entry of entries) {
    const { reply_to, author } = entry.heading.peek();
    const row = rows.at(-1);
    const beside = ({ heading }: Entry) => heading.peek().reply_to === reply_to && heading.peek().author !== author;
    if (reply_to && row?.every(beside)) row.push(entry);
    else rows.push([entry]);
  }
  return rows;
}

/** Tells whether a message steered one of `replies`, and so is shown within that. */
function within(replies: Entry[]) {
  const ids = new Set(replies.map(({ id }) => id));
  return ({ heading }: Entry) => heading.peek().steered.some((reply) => ids.has(reply));
}

export function rows(entries: Entry[], named: boolean) {
  return rowsOf(entries).map((row) => (
    <div class={row.length > 1 ? "turn several" : "turn"} key={row[0]?.id}>
      {row.map((entry) => (
        <MessageView key={entry.id} entry={entry} named={named} />
      ))}
    </div>
  ));
}

/** The rows, with each stretch of replaced messages folded. */
export function useTurns(entries: Entry[]) {
  const marks = useMemo(
    () => computed(() => entries.map(({ heading }) => +heading.value.replaced).join("")),
    [entries],
  ).value;
  return useMemo(() => {
    const people = entries.map(({ heading }) => heading.peek()).filter(({ role }) => role === "person");
    const named = new Set(people.map(({ author }) => author)).size > 1;
    const isInside = within(entries);
    const own = entries.filter((entry) => !isInside(entry));
    const runs = own.map(({ heading }) => +heading.peek().replaced).join("");
    return [...runs.matchAll(/0+|1+/g)].flatMap(({ index, 0: run }) => {
      const stretch = own.slice(index, index + run.length);
      if (run[0] === "0") return rows(stretch, named);
      return (
        <Replaced key={`replaced ${stretch.at(-1)?.id}`} entries={[...stretch, ...entries.filter(within(stretch))]}>
          {rows(stretch, named)}
        </Replaced>
      );
    });
  }, [entries, marks]);
}
