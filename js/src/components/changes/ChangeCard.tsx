import { useState } from "preact/hooks";
import { count, wording } from "../../format";
import { groupsOf, Slab } from "../../markdown/Slab";
import { useChat } from "../../state/chat";
import type { Entry } from "../../state/transcript";
import { due, extent, foremost, isOver, withinReach } from "../../state/undo";
import type { Change } from "../../wire";
import { Note } from "../Note";
import { useExchange } from "./Exchange";
import { Loose, RanBefore, useKeeping } from "./Keeping";
import { type Card, Line, Toggle } from "./Line";
import { Listed } from "./Names";
import "./changes.css";

const FEW = 6;
const ALIGNED_LETTERS = 20;
const SLAB_LINES = 50;

/** Ends a reply that changed something, or may have. */
export function Changes({ entry }: { entry: Entry }) {
  const { changes, change_notes } = entry.heading.value;
  if (changes.length) return <ChangeCard entry={entry} />;
  const warnings = change_notes.flatMap(({ text, routine }) => (routine ? [] : text));
  return warnings.length ? <p class="dim">{warnings.join(" ")}</p> : null;
}

function barred(changes: Change[]): string {
  return [...new Set(changes.map(({ undone }) => (undone ? "redone" : "undone")))].sort().reverse().join(" or ");
}

function ChangeCard({ entry }: { entry: Entry }) {
  const chat = useChat();
  const { run, busy, problem, question } = useExchange();
  const heading = entry.heading.value;
  const changes = withinReach(heading.changes, chat.state.edits_cells.value);
  const byReason = Map.groupBy(changes, ({ obstacle }) => obstacle);
  const isShared = (why: string) => (byReason.get(why)?.length ?? 0) > 1;
  const { keep, said } = useKeeping();
  const unmade = new Set(isOver(heading) && chat.usable.value ? chat.state.loose.value[entry.id] : []);
  const loose = changes.filter(({ kind, name, undone }) => kind === "variable" && !undone && unmade.has(name));
  const card: Card = {
    loose: new Set(loose),
    keep,
    message: entry.id,
    over: isOver(heading),
    usable: chat.usable.value,
    busy,
    hindrance(change) {
      const { obstacle } = change;
      if (!obstacle || (isShared(obstacle) && byReason.size === 1)) return "";
      return `Cannot be ${barred([change])}. ${isShared(obstacle) ? "" : obstacle}`;
    },
    exchange: (chosen) => void run(entry, chosen),
  };
  const { own = [], scanned = [] } = Object.groupBy(changes, (change) => (change.scanned ? "scanned" : "own"));
  const toUndo = due(changes, false);
  const next = toUndo.length ? toUndo : due(changes, true);
  const state = extent(changes);
  const title = own.length ? wording.changes.title : wording.changes.scanned;
  const shared = [...byReason].filter(([why]) => why && isShared(why));
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset cannot shrink around a wide table
    <div class="card changes" role="group" aria-label={title}>
      <div class="row changes-head">
        <b>{title}</b>
        <span class="grow" aria-live="polite">
          {state && <span class="tag">{wording.changes[state]}</span>}
        </span>
        {card.over && card.usable && next.length > 0 && (
          <Toggle class="button" card={card} changes={next}>
            {toUndo.length ? "Undo" : "Redo"}
          </Toggle>
        )}
      </div>
      {question}
      {problem && <Note level="error">{problem}</Note>}
      {own.length > 0 && <Lines changes={own} all={changes} card={card} />}
      {scanned.length > 0 && (
        <div class="changes-scanned">
          <p class="dim">Another program may have changed these, so each goes back only by itself.</p>
          <Lines changes={scanned} all={changes} card={card} />
        </div>
      )}
      {shared.length + heading.change_notes.length > 0 && (
        <div class="changes-notes dim">
          {shared.map(([why, blocked]) => (
            <p key={why}>
              {byReason.size > 1 ? <Listed changes={blocked} /> : "These"} cannot be {barred(blocked)}. {why}
            </p>
          ))}
          {heading.change_notes.map(({ text }) => (
            <p key={text}>{text}</p>
          ))}
        </div>
      )}
      {said}
      {loose.length > 1 && <Loose names={loose.map(({ name }) => name)} keep={keep} />}
      {card.usable && <RanBefore reply={entry.id} />}
    </div>
  );
}

/** The names' column is as wide as the usual names of `all`, so that every list of a card lines up. */
function Lines({ changes, all, card }: { changes: Change[]; all: Change[]; card: Card }) {
  const [whole, setWhole] = useState(false);
  const long = changes.length > FEW + 2;
  const shown = long && !whole ? foremost(changes, FEW) : changes;
  const longest = all.reduce(
    (most, { name }) => (name.length > ALIGNED_LETTERS ? most : Math.max(most, name.length)),
    0,
  );
  const [first, ...later] = groupsOf(shown, SLAB_LINES).map((some, index) => (
    <ul key={index}>
      {some.map((change) => (
        <Line key={change.id} change={change} card={card} />
      ))}
    </ul>
  ));
  return (
    <div class="change-lines" style={`--letters:${longest}`}>
      {first}
      {later.map((list, index) => (
        <Slab key={index} lines={1.3 * SLAB_LINES}>
          {list}
        </Slab>
      ))}
      {long && (
        <button type="button" class="action" data-unfolds aria-expanded={whole} onClick={() => setWhole(!whole)}>
          {whole ? "Show fewer" : `Show all ${count(changes.length)}`}
        </button>
      )}
    </div>
  );
}
