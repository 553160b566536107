import { Clock, Pause, Pencil, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { dotted } from "../../format";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { Queued } from "../../wire";
import { Editor } from "../Editor";
import { IconButton } from "../IconButton";

const SHOWN_CHARS = 300;

/** Messages that wait: for a persona to finish, for a click after Stop, or for a busy kernel. */
export function Queue() {
  const chat = useChat();
  const { draft } = useView();
  const queue = chat.state.queue.value;
  const underway = chat.connection.stalled.value ? draft.underway.value : [];
  if (!queue.length && !underway.length) return null;
  return (
    <ul class="queue" aria-label="Queue">
      {queue.map((item) => (
        <Waiting key={item.id} item={item} />
      ))}
      {underway.map((content) => (
        <li key={content}>
          <Clock />
          <span class="dim">Sending</span>
          <bdi class="grow clip">{content.text.slice(0, SHOWN_CHARS)}</bdi>
        </li>
      ))}
    </ul>
  );
}

function Waiting({ item }: { item: Queued }) {
  const chat = useChat();
  // While it is being edited it is held, so this keeps how it was before.
  const [editing, setEditing] = useState<{ held: boolean } | null>(null);
  const put = (text: string, held: boolean) => chat.act("edit_queued", { queued: item.id, text, held });
  if (editing) {
    const finish = async (text: string) => (await put(text, editing.held)) && setEditing(null);
    return (
      <li>
        <Editor
          label="Queued text"
          text={item.text}
          action="Save"
          optional={item.attachments.length > 0}
          onSave={finish}
          onCancel={() => finish(item.text)}
        />
      </li>
    );
  }
  const from = chat.state.mention_only.value ? ` by ${item.author}` : "";
  const to = chat.state.personas.value.length > 1 ? ` for ${item.to.join(", ")}` : "";
  return (
    <li>
      {item.held ? <Pause /> : <Clock />}
      <span class="dim clip">{`${item.held ? "Held" : "Queued"}${from}${to}`}</span>
      <bdi class="grow clip">{dotted(item.text.slice(0, SHOWN_CHARS), ...item.attachments)}</bdi>
      {item.held && (
        <button type="button" class="button" onClick={() => put(item.text, false)}>
          Send now
        </button>
      )}
      <IconButton
        icon={Pencil}
        label="Edit queued message"
        onClick={async () => (await put(item.text, true)) && setEditing({ held: item.held })}
      />
      <IconButton icon={X} label="Drop queued message" onClick={() => chat.act("drop_queued", { queued: item.id })} />
    </li>
  );
}
