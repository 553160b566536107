import type { ComponentChildren } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../../format";
import { Copy } from "../../markdown/Action";
import { Code } from "../../markdown/Code";
import { Picture } from "../../markdown/Picture";
import { useChat } from "../../state/chat";
import { type Entry, textOf } from "../../state/transcript";
import type { Attachment } from "../../wire";
import { Sought } from "./found";
import { Time } from "./Time";

const PREVIEW_CHARS = 1500;

export function PersonMessage({ entry, named }: { entry: Entry; named: boolean }) {
  const { state } = useChat();
  const { author, created } = entry.heading.value;
  const attachments = entry.parts.value.flatMap(({ value }) => (value.type === "attachment" ? [value] : []));
  const text = textOf(entry);
  const edit = useRef<HTMLButtonElement>(null);
  const [editing, setEditing] = useState(false);
  const [opened, setOpened] = useState<Attachment | null>(null);
  const finish = () => {
    setEditing(false);
    edit.current?.focus({ preventScroll: true });
  };
  return (
    <>
      {(named || state.people.value.length > 1) && (
        <header class="dim clip">
          <bdi>{author}</bdi>
        </header>
      )}
      {editing ? (
        <Editor message={entry.id} text={text} onDone={finish} />
      ) : (
        <div class="bubble" dir="auto">
          <Words text={text} />
          {attachments.map((attachment, index) => (
            <button
              key={index}
              type="button"
              class="tag sent-chip clip"
              data-unfolds
              aria-expanded={opened === attachment}
              onClick={() => setOpened(opened === attachment ? null : attachment)}
            >
              {attachment.image && <Picture image={attachment.image} label="" />}
              {[attachment.label, attachment.summary].filter(Boolean).join(" · ")}
            </button>
          ))}
        </div>
      )}
      {opened && (
        <div class="card sent">
          <div class="code-bar dim">Sent with the message</div>
          {opened.text && <Code text={opened.text} class="bounded" />}
          {opened.image && <Picture image={opened.image} label={opened.label} />}
        </div>
      )}
      <footer class="actions">
        <Time seconds={created} />
        <Copy text={() => text} label="Copy message" />
        {!state.closed.value && (
          <button ref={edit} type="button" class="action" onClick={() => setEditing(!editing)}>
            Edit
          </button>
        )}
      </footer>
    </>
  );
}

function Words({ text }: { text: string }) {
  const pattern = useChat().state.mention_pattern.value;
  const [whole, setWhole] = useState(false);
  const long = text.length > 1.5 * PREVIEW_CHARS;
  const sought = useContext(Sought);
  if (long && (whole || sought)) return <Code text={text} class="wrapped prose" />;
  const shown = long ? `${text.slice(0, PREVIEW_CHARS)}… ` : text;
  const pieces: ComponentChildren[] = [];
  let end = 0;
  for (const match of shown.matchAll(new RegExp(pattern, "gi"))) {
    if (!match[1]) continue;
    pieces.push(shown.slice(end, match.index), <span class="mention">{match[0]}</span>);
    end = match.index + match[0].length;
  }
  return (
    <span class="plain">
      {pieces}
      {shown.slice(end)}
      {long && (
        <button type="button" class="tag" data-unfolds onClick={() => setWhole(true)}>
          Show all {count(text.length)} characters
        </button>
      )}
    </span>
  );
}

function Editor({ message, text, onDone }: { message: string; text: string; onDone(): void }) {
  const chat = useChat();
  const field = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState(text);
  const [sending, setSending] = useState(false);
  useLayoutEffect(() => {
    field.current?.focus({ preventScroll: true });
    field.current?.setSelectionRange(text.length, text.length);
  }, []);

  async function send() {
    if (sending || !draft.trim()) return;
    setSending(true);
    if (await chat.act("resend", { message, text: draft })) onDone();
    else setSending(false);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === "Escape") onDone();
    else if (event.key === "Enter" && !event.shiftKey && event.target === field.current) void send();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <form class="editor" onKeyDown={onKeyDown}>
      <textarea
        ref={field}
        class="field"
        dir="auto"
        aria-label="Edited text"
        value={draft}
        onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      />
      <div class="row">
        <button type="button" class="button" onClick={onDone}>
          Cancel
        </button>
        <button type="button" class="button primary" disabled={sending || !draft.trim()} onClick={send}>
          Send again
        </button>
      </div>
    </form>
  );
}
