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

export function rows(entries: Entry[], named: boolean) {
  const ids = new Set(entries.map(({ id }) => id));
  // One that steered a reply is shown within that.
  const own = entries.filter(({ heading }) => !heading.peek().steered.some((reply) => ids.has(reply)));
  return rowsOf(own).map((row) => (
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
    return [...marks.matchAll(/0+|1+/g)].flatMap(({ index, 0: run }) => {
      const stretch = entries.slice(index, index + run.length);
      if (run[0] === "0") return rows(stretch, named);
      return (
        <Replaced key={`replaced ${stretch.at(-1)?.id}`} entries={stretch}>
          {rows(stretch, named)}
        </Replaced>
      );
    });
  }, [entries, marks]);
}
