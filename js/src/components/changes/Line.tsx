import { ChevronRight, Redo2, TriangleAlert, Undo2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useContext, useState } from "preact/hooks";
import { Seen } from "../../markdown/Slab";
import type { Change, Fact } from "../../wire";
import { CellLink } from "../notebook/CellLink";
import { DetailView } from "./DetailView";
import { type Keep, KeepButton } from "./Keeping";
import { Name, Names } from "./Names";

/** What the lines of one card share. */
export interface Card {
  message: string;
  over: boolean;
  usable: boolean;
  busy: boolean;
  /** The variables whose values no cell gives. */
  loose: Set<Change>;
  keep: Keep;
  /** What this line has to say of its obstacle. */
  hindrance(change: Change): string;
  exchange(changes: Change[]): void;
}

export function Line({ change, card }: { change: Change; card: Card }) {
  const [opened, setOpened] = useState(false);
  const { name, facts, undone, obstacle, has_detail, cell_id } = change;
  // Until it comes near the screen, a line of a long list costs one node.
  if (!useContext(Seen)) return <li class="change">{name}</li>;
  const opens = has_detail && card.usable;
  const hindrance = card.hindrance(change);
  const summary = (
    <>
      {cell_id ? opens && <span class="unseen">{name}</span> : <Name name={name} />}
      <span class="change-facts">
        {facts.map((fact, index) => [index > 0 && " ", factOf(fact, index < facts.length - 1)])}
        {undone && <span class="unseen">, undone</span>}
        {hindrance && <span class="dim hindrance"> {hindrance}</span>}
      </span>
    </>
  );
  return (
    <li class="change" data-undone={undone || undefined}>
      {cell_id && (
        <span class="change-cell">
          <CellLink id={cell_id}>
            <Name name={name} />
          </CellLink>
        </span>
      )}
      {opens ? (
        <button
          type="button"
          class="change-line"
          data-unfolds
          aria-expanded={opened}
          onClick={() => setOpened(!opened)}
        >
          {summary}
          <ChevronRight size={13} class="chevron" />
        </button>
      ) : (
        <div class="change-line">{summary}</div>
      )}
      {card.loose.has(change) && (
        <KeepButton names={[name]} keep={card.keep}>
          Keep as cell
        </KeepButton>
      )}
      {card.over && card.usable && !obstacle && (
        <Toggle class="icon-button" label={`${undone ? "Redo" : "Undo"} ${name}`} card={card} changes={[change]}>
          {undone ? <Redo2 size={14} /> : <Undo2 size={14} />}
        </Toggle>
      )}
      {opens && opened && <DetailView message={card.message} change={change} over={card.over} />}
    </li>
  );
}

function factOf({ text, names, loss }: Fact, followed: boolean) {
  return (
    <span class="fact">
      <span class={loss ? "loss" : undefined}>
        {loss && <TriangleAlert size={12} role="img" aria-label="Loss:" />}
        {text}
        {names.length > 0 && " "}
        <Names names={names} />
      </span>
      {followed && "\u00a0·"}
    </span>
  );
}

interface ToggleProps {
  class: string;
  label?: string;
  card: Card;
  changes: Change[];
  children: ComponentChildren;
}

/** One element is both Undo and Redo, so it keeps the focus. A double click or a held key must not do both. */
export function Toggle({ class: className, label, card, changes, children }: ToggleProps) {
  return (
    <button
      type="button"
      class={className}
      title={label}
      aria-label={label}
      aria-disabled={card.busy || undefined}
      onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
      onClick={({ detail }) => detail < 2 && card.exchange(changes)}
    >
      {children}
    </button>
  );
}
