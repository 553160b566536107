import { useContext, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { renderBlock } from "./render";
import { groupsOf, Seen, Slab, useNextSlice } from "./Slab";
import { keepSelection } from "./selection";
import { MarkdownStream, type Section } from "./stream";
import "./markdown.css";

/** How much text one task may read: while it formats all of that, and after the opening groups. */
const SLICE = { formatted: 6000, lexed: 32_000 };
/** Every slab costs a little in every frame, unless it is within one that is skipped. */
const GROUP = 32;
/** These groups, and a screenful at the end, are formatted whether or not they come into view. */
const OPENING_GROUPS = 2;
const CLOSING_LINES = 50;

/** The middle of a huge reply stays as its source, which is cheap and can still be found, until it nears the screen. */
function Blocks({ section: { blocks }, wanted }: { section: Section; wanted: boolean }) {
  const formatted = useRef(false);
  const seen = useContext(Seen);
  formatted.current ||= wanted || seen || blocks.some(({ lines }) => lines);
  if (formatted.current) return <>{blocks.map(renderBlock)}</>;
  return <p class="plain">{blocks.map(({ raw }) => raw.trimEnd()).join("\n\n")}</p>;
}

function SectionView({ section, wanted }: { section: Section; wanted: boolean }) {
  return useMemo(
    () => (
      <Slab lines={section.lines}>
        <Blocks section={section} wanted={wanted} />
      </Slab>
    ),
    [section, wanted],
  );
}

function Group({ sections, wantedFrom, hidden }: { sections: Section[]; wantedFrom: number; hidden: boolean }) {
  return useMemo(
    () => (
      <Slab lines={sections.reduce((sum, { lines }) => sum + lines, 0)} hidden={hidden}>
        {sections.map((section, index) => (
          <SectionView key={index} section={section} wanted={index >= wantedFrom} />
        ))}
      </Slab>
    ),
    [hidden, wantedFrom, sections.length, ...sections],
  );
}

function closingStart(sections: Section[]): number {
  let lines = 0;
  return sections.findLastIndex((section) => {
    lines += section.lines;
    return lines >= CLOSING_LINES;
  });
}

export function Markdown({ text, streaming }: { text: string; streaming: boolean }) {
  const stream = useMemo(() => new MarkdownStream(), []);
  const root = useRef<HTMLDivElement>(null);
  const slice = useRef(SLICE.formatted);
  const { sections, done } = stream.read(text, !streaming, slice.current);
  if (sections.length > OPENING_GROUPS * GROUP) slice.current = SLICE.lexed;
  useNextSlice(!done);
  const restoreSelection = keepSelection(root.current);
  useLayoutEffect(() => restoreSelection?.());
  // A backlog is shown once it has all been read, rather than racing past.
  const groups = groupsOf(sections, GROUP);
  const shown = useRef(1);
  if (done) shown.current = Math.max(1, groups.length);
  const closing = closingStart(sections.slice(0, shown.current * GROUP));
  const wantedFrom = (group: number) =>
    group < OPENING_GROUPS ? 0 : group < shown.current ? Math.min(GROUP, Math.max(0, closing - group * GROUP)) : GROUP;
  return (
    <div class="markdown" ref={root} aria-busy={done ? undefined : true}>
      {groups.map((group, index) => (
        <Group key={index} sections={group} wantedFrom={wantedFrom(index)} hidden={index >= shown.current} />
      ))}
    </div>
  );
}
