import type { ComponentChildren } from "preact";
import { useContext, useMemo, useRef, useState } from "preact/hooks";
import { count, dotted, wording } from "../../format";
import { offerFocus } from "../../hosts/keys";
import { Copy } from "../../markdown/Action";
import { Code } from "../../markdown/Code";
import { Picture } from "../../markdown/Picture";
import { useChat } from "../../state/chat";
import { type Entry, textOf } from "../../state/transcript";
import { useView } from "../../state/view";
import type { Attachment } from "../../wire";
import { AlsoReplaced, confirmGoingBack, laterThan } from "../changes/GoingBack";
import { Editor, useIsEdited } from "../Editor";
import { CellLink } from "../notebook/CellLink";
import { Sought } from "./found";
import { LeftOut } from "./LeftOut";
import { Time } from "./Time";

const PREVIEW_CHARS = 1500;

export function PersonMessage({ entry, named }: { entry: Entry; named: boolean }) {
  const chat = useChat();
  const view = useView();
  const { author, created, steered, went_next, replaced } = entry.heading.value;
  const attachments = entry.parts.value.flatMap(({ value }) => (value.type === "attachment" ? [value] : []));
  const text = textOf(entry);
  const edit = useRef<HTMLButtonElement>(null);
  const target = `sent:${entry.id}` as const;
  const editing = useIsEdited(target);
  const [opened, setOpened] = useState<Attachment | null>(null);
  const reach = useMemo(() => (editing ? laterThan(chat, entry.id) : null), [editing]);
  async function resend(text: string, kept: number[]) {
    if (!(await confirmGoingBack(chat, view, entry.id, "send", (await reach) ?? 0))) return false;
    const sent = await chat.act("resend", { message: entry.id, text, kept });
    if (sent) offerFocus(view.draft.input);
    return sent;
  }
  const isNamed = named || chat.state.people.value.length > 1;
  const how = steered.length ? wording.steered : went_next && wording.went_next;
  return (
    <>
      {(isNamed || how) && (
        <header class="dim clip">
          {isNamed && <bdi>{author}</bdi>}
          {isNamed && how && " · "}
          {how}
        </header>
      )}
      {editing ? (
        <Editor
          target={target}
          label="Edited text"
          text={text}
          attachments={attachments}
          action="Send again"
          onSave={resend}
          onCancel={() => requestAnimationFrame(() => edit.current?.focus({ preventScroll: true }))}
        >
          {reach && <AlsoReplaced later={reach} />}
        </Editor>
      ) : (
        <div class="bubble" dir="auto">
          <Words text={text} />
          {attachments.map((attachment, index) => (
            <span key={index} class="sent-attachment">
              <button
                type="button"
                class="tag sent-chip clip"
                data-unfolds
                aria-expanded={opened === attachment}
                onClick={() => setOpened(opened === attachment ? null : attachment)}
              >
                {attachment.image && <Picture image={attachment.image} label="" />}
                {dotted(attachment.label, attachment.summary)}
              </button>
              {attachment.cell_id && <CellLink id={attachment.cell_id} iconLabel={`Show ${attachment.label}`} />}
            </span>
          ))}
        </div>
      )}
      {opened && (
        <div class="card sent">
          <div class="code-bar dim">Sent with the message</div>
          {opened.left_out && <LeftOut what="Its content" />}
          {opened.text && <Code text={opened.text} class="bounded" />}
          {opened.image && <Picture image={opened.image} label={opened.label} />}
        </div>
      )}
      <footer class="actions">
        <Time seconds={created} />
        <Copy text={() => text} label="Copy message" />
        {chat.usable.value && !replaced && !steered.length && (
          <button ref={edit} type="button" class="action" onClick={() => view.edits.open(target)}>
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
