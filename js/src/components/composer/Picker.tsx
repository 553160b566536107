import { type Signal, useSignal } from "@preact/signals";
import { ChevronDown } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { composing } from "../../hosts/keys";
import { type Choice, Listbox, matching } from "../Listbox";
import { Popup, stepped } from "../Popup";

const SEARCHABLE_FROM = 13;

interface Props {
  label: string;
  title?: string;
  /** Stands before the value, and gives way to it. */
  prefix?: string;
  choices: Choice[];
  value: string | null;
  onChoose(value: string): void;
  /** For a caller that opens it too. */
  open?: Signal<boolean>;
  children: ComponentChildren;
}

export function Picker({ label, title, prefix, choices, value, onChoose, open: given, children }: Props) {
  const id = useId();
  const own = useSignal(false);
  const open = given ?? own;
  const button = useRef<HTMLButtonElement>(null);
  const search = useRef<HTMLInputElement>(null);
  const [query, setQuery] = useState("");
  const [pointed, setPointed] = useState<number | null>(null);
  const shown = open.value ? matching(choices, query) : [];
  const current = pointed ?? Math.max(0, shown.map((choice) => choice.value).indexOf(value ?? ""));
  const pointer = shown[current] && `${id}-${current}`;

  useLayoutEffect(() => {
    if (open.value) (search.current ?? button.current)?.focus({ preventScroll: true });
    setQuery("");
    setPointed(null);
  }, [open.value]);

  function close() {
    button.current?.focus({ preventScroll: true });
    open.value = false;
  }

  function choose(choice: Choice) {
    close();
    onChoose(choice.value);
  }

  function onKeyDown(event: KeyboardEvent) {
    const { key } = event;
    const typing = event.target === search.current;
    const next = stepped(key, current, shown.length);
    if (composing(event) || event.ctrlKey || event.metaKey || (!open.value && next === undefined)) return;
    if (key === "Tab") return close();
    if (!open.value) open.value = true;
    else if (next !== undefined) setPointed(next || 0);
    else if (key === "Escape") close();
    else if (key === "Enter" || (key === " " && !typing)) shown[current] && choose(shown[current]);
    else if (typing) return;
    else if (key === "Home" || key === "End") setPointed(key === "Home" ? 0 : shown.length - 1);
    else if (key.length === 1) {
      const starting = shown.flatMap(({ name }, index) => (name.toLowerCase().startsWith(key) ? [index] : []));
      setPointed(starting.find((index) => index > current) ?? starting[0] ?? current);
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <>
      <button
        ref={button}
        type="button"
        class="control"
        role="combobox"
        title={title || label}
        aria-label={label}
        aria-haspopup="listbox"
        aria-expanded={open.value}
        aria-controls={open.value ? id : undefined}
        aria-activedescendant={pointer}
        onClick={() => (open.value = !open.value)}
        onKeyDown={onKeyDown}
      >
        {prefix && <span class="dim clip control-name">{prefix} </span>}
        <span class="clip">{children}</span>
        <ChevronDown size={12} />
      </button>
      {open.value && button.current && (
        <Popup anchor={button.current} class="listing" onClose={() => (open.value = false)}>
          {choices.length >= SEARCHABLE_FROM && (
            <input
              ref={search}
              type="search"
              class="field"
              placeholder="Search"
              aria-label={`Search ${label}`}
              aria-controls={id}
              aria-activedescendant={pointer}
              onKeyDown={onKeyDown}
              onInput={({ currentTarget }) => {
                setQuery(currentTarget.value);
                setPointed(0);
              }}
            />
          )}
          <Listbox
            id={id}
            label={`${label} choices`}
            choices={shown}
            current={current}
            selected={value}
            onPoint={setPointed}
            onChoose={choose}
          />
          {!shown.length && <div class="popup-heading dim">Nothing matches.</div>}
        </Popup>
      )}
    </>
  );
}
