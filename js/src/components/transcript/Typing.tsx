/** The fields of an approval, and what is left of them when it is settled some other way. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { composing } from "../../hosts/keys";
import { Copy } from "../../markdown/Action";
import { Code } from "../../markdown/Code";
import { keepTyped, typedIn } from "../../state/answers";
import { useChat } from "../../state/chat";
import type { Approval, ToolCall } from "../../wire";
import { Caution } from "./ToolDetails";
import { revealHidden } from "./terminal";

const PAUSE_MS = 300;

interface Props {
  text: string;
  locked: boolean;
  onInput(text: string): void;
  onSubmit(): void;
  onEscape(): void;
}

export function codeOf({ output, input }: ToolCall): string {
  return output.find((part) => part.type === "diff")?.new ?? input;
}

/** In code, Enter is a new line, and with any modifier it runs, as in a cell. */
export function Field({ label, isCode, text, locked, ...on }: Props & { label: string; isCode?: boolean }) {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    // Only for one that was just opened: a redraw must not take the keyboard.
    if (field.current?.closest(".asking")?.matches(":focus-within, :hover")) field.current.focus();
  }, []);
  function onKeyDown(event: KeyboardEvent) {
    const { key, shiftKey, ctrlKey, metaKey } = event;
    if (composing(event)) return;
    if (key === "Escape") on.onEscape();
    else if (key !== "Enter" || !(isCode ? shiftKey || ctrlKey || metaKey : !shiftKey)) return;
    else on.onSubmit();
    event.preventDefault();
  }
  return (
    <textarea
      ref={field}
      class={isCode ? "code wrapped" : "field"}
      dir={isCode ? "ltr" : "auto"}
      aria-label={label}
      placeholder={label}
      spellcheck={!isCode}
      readOnly={locked}
      value={text}
      onInput={({ currentTarget }) => on.onInput(currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}

export function CodeField({ call, ...field }: Props & { call: ToolCall }) {
  const chat = useChat();
  const [caution, setCaution] = useState(call.caution);
  const code = field.text;
  useEffect(() => {
    if (call.kind !== "execute") return;
    let current = true;
    const check = () =>
      chat.request("check_code", { code }).then(
        ({ text }) => current && setCaution(text),
        () => {}, // it is worked out again as the code runs
      );
    const timer = setTimeout(check, PAUSE_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [code]);
  return (
    <>
      <Field label="Code" isCode {...field} />
      {revealHidden(code) !== code && <Code text={revealHidden(code)} class="wrapped" />}
      <Caution call={{ ...call, caution }} />
    </>
  );
}

export function Unsent({ call, approval: { id, state, reason } }: { call: ToolCall; approval: Approval }) {
  const typed = typedIn(useChat(), id).value;
  if (!typed || state === "pending") return null;
  const used = [codeOf(call), reason];
  const text = [typed.code, typed.reason?.trim()].filter((text) => text && !used.includes(text)).join("\n\n");
  return <Unused request={id} text={text} />;
}

export function Unused({ request, text }: { request: string; text: string }) {
  const chat = useChat();
  if (!text) return null;
  return (
    <div class="card">
      <div class="asking-head dim">
        <span class="grow">What you typed was not used</span>
        <Copy text={() => text} label="Copy what you typed" />
        <button type="button" class="action" onClick={() => keepTyped(chat, request, {})}>
          Dismiss
        </button>
      </div>
      <Code text={text} class="wrapped bounded" />
    </div>
  );
}
