import { computed, type Signal } from "@preact/signals";
import { Check } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { plural } from "../../format";
import { groupsOf, Slab, useNextSlice } from "../../markdown/Slab";
import { useChat } from "../../state/chat";
import type { Entry, Part } from "../../state/transcript";
import type { ToolCall } from "../../wire";
import { goToCard } from "../focus";
import { Fold } from "./Fold";
import { lettersOf, runsIn, titleOf } from "./looks";
import { below, isAsking, isOpen, mustBeSeen, type Nesting, nestingOf, TOP } from "./nesting";
import { PartView } from "./PartView";
import type { Steps } from "./ToolCard";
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

interface Level {
  entry: Entry;
  nesting: Nesting;
  /** The subagent's card that these parts lie under, or TOP. */
  position: number;
}

/** A reply's parts, with each subagent's steps under its card. */
export function useParts(entry: Entry): [ComponentChildren, true | undefined] {
  const nesting = useMemo(() => nestingOf(entry), [entry]).value;
  const [views, busy] = useLevel({ entry, nesting, position: TOP }, true);
  return [[views, nesting.size > 1 && <Reminder key="reminder" entry={entry} nesting={nesting} />], busy];
}

function stepsAt(entry: Entry, positions: number[]): ToolCall[] {
  return positions.map((index) => entry.parts.peek()[index]?.value as ToolCall);
}

/**
 * The parts of one level, with the steps that only looked folded. Of a level that is not `open`, it draws only what must
 * not be hidden: approvals, what was typed into them in vain, and commands that are printing.
 */
function useLevel({ entry, nesting, position }: Level, open: boolean) {
  const chat = useChat();
  const positions = nesting.get(position) ?? [];
  const parts = positions.map((index) => entry.parts.peek()[index] as Signal<Part>);
  const { streaming } = entry.heading.value;
  const letters = useMemo(() => computed(() => lettersOf(parts)), [nesting]).value;
  const runs = runsIn(open ? letters : "");
  let foldedUntil = 0;
  return useSlices(parts.length, (index) => {
    const [part, at] = [parts[index] as Signal<Part>, positions[index] as number];
    if (!open && !stepsAt(entry, [at, ...below(nesting, at)]).some((step) => mustBeSeen(chat, step))) return null;
    const end = runs.get(index);
    if (end) {
      foldedUntil = end;
      return <Looks key={at} entry={entry} parts={parts.slice(index, end)} />;
    }
    if (index < foldedUntil) return null;
    if (nesting.has(at)) return <Subagent key={at} entry={entry} nesting={nesting} position={at} />;
    return <PartView key={at} part={part} entry={entry} live={streaming && index === parts.length - 1} />;
  });
}

function Subagent(level: Level) {
  const { entry, nesting, position } = level;
  const part = entry.parts.peek()[position] as Signal<Part>;
  const call = part.value as ToolCall;
  const all = stepsAt(entry, below(nesting, position));
  const asking = all.some(isAsking);
  const now = all.findLast(isOpen);
  const steps: Steps = {
    working: Boolean(now),
    words: (
      <>
        {` · ${plural(all.length, "step")}`}
        {asking ? " · Needs you" : now && [" · ", <Title key="now" text={now.title} />]}
      </>
    ),
    text: () => all.map(wordsIn).join("\n"),
    draw: (open) => <Substeps {...level} open={open} title={call.title} />,
  };
  return <PartView part={part} entry={entry} live={false} steps={steps} />;
}

function Substeps({ open, title, ...level }: Level & { open: boolean; title: string }) {
  const [views, busy] = useLevel(level, open);
  return (
    // biome-ignore lint/a11y/useSemanticElements: it is no form
    <div role="group" class="substeps" aria-label={`Steps of ${title}`} aria-busy={busy}>
      {views}
    </div>
  );
}

/** The reply may have gone on far below a subagent that asks. */
function Reminder({ entry, nesting }: Omit<Level, "position">) {
  const earlier = nesting.get(TOP)?.slice(0, -1) ?? [];
  const [asker] = stepsAt(
    entry,
    earlier.filter((at) => stepsAt(entry, below(nesting, at)).some(isAsking)),
  );
  function go({ currentTarget }: Event) {
    goToCard((currentTarget as HTMLElement).closest(".reply-body") as HTMLElement);
  }
  if (!asker) return null;
  return (
    <p class="caution allowance">
      <span>
        “<Title text={asker.title} />” needs you
      </span>
      <button type="button" class="action" onClick={go}>
        Go there
      </button>
    </p>
  );
}

function Looks({ entry, parts }: { entry: Entry; parts: Signal<Part>[] }) {
  const title = useMemo(
    () => titleOf(parts.map((part) => part.peek()).filter((part) => part.type === "tool")),
    [entry, parts.length],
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
