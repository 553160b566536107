import { Check } from "lucide-preact";
import { type ComponentChildren, Fragment } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { revealCurrent } from "./Popup";

export interface Choice {
  value: string;
  name: string;
  description?: string;
  group?: string;
  icon?: ComponentChildren;
  /** Follows the name, as a command's argument does. */
  hint?: string;
  note?: string;
}

interface Props<T> {
  id: string;
  label: string;
  choices: T[];
  /** Where the keyboard is. Focus itself stays in the control that owns the list. */
  current: number;
  selected?: string | null;
  onPoint(index: number): void;
  onChoose(choice: T): void;
}

export function Listbox<T extends Choice>({ id, label, choices, current, selected, onPoint, onChoose }: Props<T>) {
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => revealCurrent(list.current), [current, choices.length]);
  return (
    <div
      ref={list}
      id={id}
      role="listbox"
      aria-label={label}
      tabIndex={0}
      onMouseDown={(event) => event.preventDefault()}
    >
      {choices.map((choice, index) => (
        <Fragment key={choice.value}>
          {choice.group && choice.group !== choices[index - 1]?.group && (
            <div class="popup-heading dim" aria-hidden="true">
              {choice.group}
            </div>
          )}
          {/* biome-ignore lint/a11y: the control that owns the list has the focus and the keys */}
          <div
            id={`${id}-${index}`}
            class="entry"
            role="option"
            aria-label={choice.name}
            aria-description={[choice.hint, choice.group, choice.note, choice.description].filter(Boolean).join(". ")}
            aria-selected={selected === undefined ? index === current : choice.value === selected}
            data-current={index === current}
            onPointerMove={() => onPoint(index)}
            onClick={() => onChoose(choice)}
          >
            {choice.icon}
            <span class="entry-text">
              <bdi>
                {choice.name} {choice.hint && <span class="dim">{choice.hint}</span>}
              </bdi>
              {choice.description && <bdi class="dim">{choice.description}</bdi>}
            </span>
            {choice.note && <span class="dim entry-note">{choice.note}</span>}
            {choice.value === selected && <Check />}
          </div>
        </Fragment>
      ))}
    </div>
  );
}

/** Those that hold every word of the query. */
export function matching<T extends Choice>(choices: T[], query: string): T[] {
  const words = query.toLowerCase().split(/\s+/);
  return choices.filter(({ name, value, group = "" }) => {
    const text = `${name} ${value} ${group}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}
