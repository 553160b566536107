import { X } from "lucide-preact";
import { dotted } from "../../format";
import { Picture } from "../../markdown/Picture";
import { useView } from "../../state/view";
import type { Attachment } from "../../wire";
import { Dialog } from "../dialogs/Dialog";
import { IconButton } from "../IconButton";

export function Attachments() {
  const view = useView();
  const { attachments, loading } = view.draft;
  if (!attachments.value.length && !loading.value.length) return null;
  return (
    <ul class="draft-chips" aria-label="Attachments">
      {attachments.value.map((attachment) => (
        <li key={attachment} class="tag">
          <button
            type="button"
            class="row"
            title="See what will be sent"
            onClick={() => view.open(<Preview attachment={attachment} />)}
          >
            {attachment.image && <Picture image={attachment.image} label="" />}
            <bdi class="clip">{dotted(attachment.label, attachment.summary)}</bdi>
          </button>
          <IconButton icon={X} label={`Remove ${attachment.label}`} onClick={() => view.draft.detach(attachment)} />
        </li>
      ))}
      {loading.value.map((entry) => (
        <li key={entry} class="tag" aria-busy="true">
          <bdi class="clip">Reading {entry.label}…</bdi>
        </li>
      ))}
    </ul>
  );
}

function Preview({ attachment: { label, text, image } }: { attachment: Attachment }) {
  return (
    <Dialog title={label} wide>
      <p class="dim">Exactly this goes with your message.</p>
      {text && <pre>{text}</pre>}
      {image && <Picture image={image} label={label} />}
    </Dialog>
  );
}
