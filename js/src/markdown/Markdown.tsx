import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Sought } from "../components/transcript/found";
import { renderBlock } from "./render";
import { groupsOf, Slab, useNextSlice } from "./Slab";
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

/** The middle of a huge reply stands as its source, which is cheap and can still be found, while it is far away. */
function Source({ sections }: { sections: Section[] }) {
  return (
    <p class="plain source">{sections.flatMap(({ blocks }) => blocks.map(({ raw }) => raw.trimEnd())).join("\n\n")}</p>
  );
}

/** A long code block has slabs of its own. */
function hasLongCode({ blocks }: Section): boolean {
  return blocks.some(({ lines }) => lines);
}

interface SectionProps {
  section: Section;
  wanted: boolean;
  watched: boolean;
  found: boolean;
}

function SectionView({ section, wanted, watched, found }: SectionProps) {
  const [near, setNear] = useState(false);
  const formatted = useRef(false);
  formatted.current ||= wanted || near || found || hasLongCode(section);
  return useMemo(
    () => (
      <Slab lines={section.lines} kept={near || found} found={found} onNear={watched ? setNear : undefined}>
        {formatted.current ? section.blocks.map(renderBlock) : <Source sections={[section]} />}
      </Slab>
    ),
    [section, formatted.current, near, watched, found],
  );
}

interface GroupProps {
  sections: Section[];
  /** From this one on, its sections are formatted wherever they are. */
  wantedFrom: number;
  watched: boolean;
  found?: Section;
  hidden: boolean;
}

function Group({ sections, wantedFrom, watched, found, hidden }: GroupProps) {
  const [near, setNear] = useState(false);
  const kept = near || Boolean(found);
  const open = kept || wantedFrom < GROUP || sections.some(hasLongCode);
  return useMemo(() => {
    const lines = sections.reduce((sum, section) => sum + section.lines, 0);
    return (
      <Slab lines={lines} hidden={hidden} kept={kept} onNear={watched ? setNear : undefined}>
        {open ? (
          sections.map((section, index) => (
            <SectionView
              key={index}
              section={section}
              wanted={index >= wantedFrom}
              watched={near}
              found={section === found}
            />
          ))
        ) : (
          <Source sections={sections} />
        )}
      </Slab>
    );
  }, [near, watched, found, hidden, wantedFrom, sections.length, ...sections]);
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
  const huge = sections.length > OPENING_GROUPS * GROUP;
  if (huge) slice.current = SLICE.lexed;
  useNextSlice(!done);
  const restoreSelection = keepSelection(root.current);
  useLayoutEffect(() => restoreSelection?.());
  // A backlog is shown once it has all been read, rather than racing past.
  const groups = groupsOf(sections, GROUP);
  const shown = useRef(1);
  if (done) shown.current = Math.max(1, groups.length);
  const sought = useContext(Sought);
  const holdsSought = ({ blocks }: Section) => blocks.some(({ raw }) => raw.toLowerCase().includes(sought));
  const found = huge && sought ? sections.find(holdsSought) : undefined;
  const closing = closingStart(sections.slice(0, shown.current * GROUP));
  const wantedFrom = (group: number) =>
    group < OPENING_GROUPS ? 0 : group < shown.current ? Math.min(GROUP, Math.max(0, closing - group * GROUP)) : GROUP;
  return (
    <div class="markdown" ref={root} aria-busy={done ? undefined : true}>
      {groups.map((group, index) => (
        <Group
          key={index}
          sections={group}
          wantedFrom={wantedFrom(index)}
          watched={huge}
          found={found && group.includes(found) ? found : undefined}
          hidden={index >= shown.current}
        />
      ))}
    </div>
  );
}
