import { computed, type Signal } from "@preact/signals";
import { Check } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { groupsOf, Slab, useNextSlice } from "../../markdown/Slab";
import type { Entry, Part } from "../../state/transcript";
import type { ToolCall } from "../../wire";
import { Fold } from "./Fold";
import { lettersOf, runsIn, titleOf } from "./looks";
import { PartView } from "./PartView";
import { Title } from "./ToolDetails";

/** Parts are drawn, and skipped when far from the screen, this many at a time. */
const GROUP = 25;

/** What is drawn so far, and whether more is to come. A part keeps its group when others fold, so it is not drawn anew. */
function useSlices(count: number, view: (index: number) => ComponentChildren): [ComponentChildren, true | undefined] {
  const drawn = useRef(0);
  drawn.current = Math.min(count, drawn.current + GROUP);
  useNextSlice(drawn.current < count);
  const views = Array.from({ length: drawn.current }, (_, index) => view(index));
  const [first, ...later] = groupsOf(views, GROUP).map((group) => group.filter(Boolean));
  const slabs = later.map(
    (group, index) =>
      group.length > 0 && (
        <Slab key={index} lines={2 * group.length}>
          {group}
        </Slab>
      ),
  );
  return [[first, slabs], drawn.current < count || undefined];
}

/** A reply's parts, with the steps that only looked folded. */
export function useParts(entry: Entry) {
  const parts = entry.parts.value;
  const { streaming } = entry.heading.value;
  const letters = useMemo(() => computed(() => lettersOf(entry.parts.value)), [entry]).value;
  const runs = runsIn(letters);
  let foldedUntil = 0;
  return useSlices(parts.length, (index) => {
    const end = runs.get(index);
    if (end) {
      foldedUntil = end;
      return <Looks key={index} entry={entry} start={index} end={end} />;
    }
    const live = streaming && index === parts.length - 1;
    return (
      index >= foldedUntil && <PartView key={index} part={parts[index] as Signal<Part>} entry={entry} live={live} />
    );
  });
}

function Looks({ entry, start, end }: { entry: Entry; start: number; end: number }) {
  const parts = entry.parts.peek().slice(start, end);
  const title = useMemo(
    () => titleOf(parts.map((part) => part.peek()).filter((part) => part.type === "tool")),
    [entry, end],
  );
  const summary = (
    <>
      <Check size={13} class="status completed" role="img" aria-label="Done" />
      <span class="tool-title">
        <Title text={title} />
      </span>
    </>
  );
  return (
    <div class="step tool">
      <Fold summary={summary} text={() => parts.map((part) => wordsIn(part.peek())).join("\n")}>
        <Opened entry={entry} parts={parts} />
      </Fold>
    </div>
  );
}

function Opened({ entry, parts }: { entry: Entry; parts: Signal<Part>[] }) {
  const [views, busy] = useSlices(parts.length, (index) => (
    <PartView key={index} part={parts[index] as Signal<Part>} entry={entry} live={false} />
  ));
  return (
    <div class="looks" aria-busy={busy}>
      {views}
    </div>
  );
}

function wordsIn(part: Part | ToolCall["output"][number]): string {
  if (part.type === "tool") return [part.title, part.input, ...part.output.map(wordsIn)].join("\n");
  return "text" in part ? part.text : "";
}
