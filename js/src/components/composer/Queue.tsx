import { Clock, Pause, Pencil, X } from "lucide-preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { count, dotted } from "../../format";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { Queued } from "../../wire";
import { Decide } from "../Decide";
import { Editor, useIsEdited } from "../Editor";
import { IconButton } from "../IconButton";

const SHOWN_CHARS = 300;
const SHOWN_ROWS = 50; // each turn redraws every row, so a script's long queue would cost its square

/** Messages that wait: for a persona to finish, for a click after Stop, or for a busy kernel. */
export function Queue() {
  const chat = useChat();
  const { draft } = useView();
  const queue = chat.state.queue.value;
  const [rows, setRows] = useState(SHOWN_ROWS);
  const underway = chat.connection.stalled.value ? draft.underway.value : [];
  if (!queue.length && !underway.length) return null;
  return (
    <ul class="queue" aria-label="Queue">
      {queue.slice(0, rows).map((item) => (
        <Waiting key={item.id} item={item} />
      ))}
      {queue.length > rows && (
        <li>
          <Clock />
          <button type="button" class="link" onClick={() => setRows(queue.length)}>
            Show {count(queue.length - rows)} more
          </button>
        </li>
      )}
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
  const queued = item.id;
  const { edits } = useView();
  const target = `queued:${queued}` as const;
  const editing = useIsEdited(target);
  const claim = (editing: boolean) => chat.act("edit_queued", { queued, editing });
  // After a reload, the kernel knows this browser by another name.
  useLayoutEffect(() => void (editing && claim(true)), []);
  if (editing) {
    return (
      <li>
        <Editor
          target={target}
          label="Queued text"
          text={item.text}
          attachments={item.attachments}
          action="Save"
          onSave={(text, kept) => chat.act("save_queued", { queued, text, kept })}
          onCancel={() => claim(false)}
        />
      </li>
    );
  }
  const from = chat.state.mention_only.value ? ` by ${item.author}` : "";
  const to = chat.state.personas.value.length > 1 ? ` for ${item.to.join(", ")}` : "";
  const recipients = chat.state.personas.value.filter(({ name }) => item.to.includes(name));
  const text = (
    <bdi class="grow clip">
      {dotted(item.text.slice(0, SHOWN_CHARS), ...item.attachments.map(({ label }) => label))}
    </bdi>
  );
  if (item.steer === "underway") {
    return (
      <li>
        <Clock />
        <span class="dim clip">Steering</span>
        {text}
      </li>
    );
  }
  const next = item.steer && !item.held && !item.waits_for_answer;
  const standing = item.held ? "Held" : next ? "Goes next" : item.steer ? "After your answer" : "Queued";
  const cannot = next && recipients.some(({ in_turn, status }) => in_turn && status !== "starting");
  return (
    <li>
      {item.held ? <Pause /> : <Clock />}
      <span class="dim clip">{item.editing ? "Being edited" : `${standing}${from}${to}`}</span>
      {text}
      {item.could_steer && recipients.some(({ steerable }) => steerable) && (
        <Decide label="Steer the running turn" onClick={() => chat.act("steer_queued", { queued })}>
          Steer
        </Decide>
      )}
      {item.held && <Decide onClick={() => chat.act("send_queued", { queued })}>Send now</Decide>}
      <IconButton
        icon={Pencil}
        label="Edit queued message"
        onClick={async () => (await claim(true)) && edits.open(target)}
      />
      <Decide
        class="icon-button"
        label="Drop queued message"
        onClick={() => chat.act("drop_queued", { queued, seen: item.text })}
      >
        <X />
      </Decide>
      {cannot && (
        <p class="queue-remark dim" role="status">
          {item.to.join(" and ")} cannot take it during this turn.
        </p>
      )}
      {item.problem && (
        <p class="queue-problem" role="alert">
          {item.problem}
        </p>
      )}
    </li>
  );
}
