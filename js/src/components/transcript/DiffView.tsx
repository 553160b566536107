import { h } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { count } from "../../format";
import { groupsOf, Seen, Slab } from "../../markdown/Slab";
import { compare, type Line } from "./diff";
import { Sought } from "./found";
import { revealHidden } from "./terminal";

const CONTEXT = 3;
const SLAB_LINES = 100;
const TAGS = { same: "div", added: "ins", removed: "del" };

/** Lines on show, or a run of unchanged ones that is folded away. */
interface Run {
  lines: Line[];
  folded: boolean;
}

function runsOf(lines: Line[]): Run[] {
  const runs: Run[] = [];
  lines.forEach((line, index) => {
    const near = lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1);
    const folded = near.every(({ kind }) => kind === "same");
    const last = runs.at(-1);
    if (last?.folded === folded) last.lines.push(line);
    else runs.push({ lines: [line], folded });
  });
  return runs;
}

/** One row for each line on show, and one for each folded run. */
function rowsOf(runs: Run[], unfolded: ReadonlySet<Run>, sought: string): (Line | Run)[] {
  const open = (run: Run) => !run.folded || run.lines.length < 3 || unfolded.has(run) || holds(run.lines, sought);
  return runs.flatMap<Line | Run>((run) => (open(run) ? run.lines : [run]));
}

function holds(rows: (Line | Run)[], sought: string): boolean {
  return sought !== "" && rows.some((row) => "text" in row && row.text.toLowerCase().includes(sought));
}

export function DiffView({ path, before, after }: { path: string; before: string; after: string }) {
  const lines = useMemo(() => compare(before, after), [before, after]);
  const runs = useMemo(() => runsOf(lines), [lines]);
  const [unfolded, setUnfolded] = useState<ReadonlySet<Run>>(new Set());
  const sought = useContext(Sought);
  const body = useMemo(() => {
    const rows = rowsOf(runs, unfolded, sought);
    const unfold = (run: Run) => setUnfolded(new Set([...unfolded, run]));
    return groupsOf(rows, SLAB_LINES).map((some, index) => (
      <Slab key={index} lines={some.length}>
        <Rows rows={some} eager={index === 0 || holds(some, sought)} unfold={unfold} />
      </Slab>
    ));
  }, [runs, unfolded, sought]);
  const total = (kind: Line["kind"], sign: string) => {
    const changed = lines.filter((line) => line.kind === kind).length;
    return changed > 0 && <span class={kind}>{sign + count(changed)}</span>;
  };
  return (
    <div class="diff">
      <div class="diff-head dim">
        <span class="grow plain">{revealHidden(path)}</span>
        {total("added", "+")}
        {total("removed", "−")}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div class="code wrapped bounded" tabIndex={0}>
        {body}
      </div>
    </div>
  );
}

function Rows({ rows, eager, unfold }: { rows: (Line | Run)[]; eager: boolean; unfold(run: Run): void }) {
  // Until it comes near the screen, the text is there for assistive technology but costs one node.
  if (!useContext(Seen) && !eager) {
    const signs = { same: "  ", added: "+ ", removed: "− " };
    return <>{rows.map((row) => ("text" in row ? signs[row.kind] + row.text : "…\n")).join("")}</>;
  }
  return (
    <>
      {rows.map((row, index) =>
        "text" in row ? (
          h(TAGS[row.kind], { key: index, class: "diff-line" }, marked(row))
        ) : (
          <button key={index} type="button" class="diff-gap" data-unfolds onClick={() => unfold(row)}>
            {count(row.lines.length)} unchanged lines
          </button>
        ),
      )}
    </>
  );
}

function marked({ text, changed }: Line) {
  if (!changed) return revealHidden(text);
  const [before, middle, after] = [text.slice(0, changed[0]), text.slice(...changed), text.slice(changed[1])];
  return [revealHidden(before), <mark key="changed">{revealHidden(middle)}</mark>, revealHidden(after)];
}
