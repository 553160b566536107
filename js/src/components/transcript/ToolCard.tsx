import { Ban, Check, CircleDashed, X } from "lucide-preact";
import { Action } from "../../markdown/Action";
import { useChat } from "../../state/chat";
import type { ToolCall } from "../../wire";
import { CellLink } from "../notebook/CellLink";
import { Asking } from "./Asking";
import { Fold } from "./Fold";
import { outcome } from "./outcome";
import { Caution, Details, Title } from "./ToolDetails";
import "./tools.css";

type Output = ToolCall["output"][number];

const STATUSES = {
  pending: [CircleDashed, "Pending"],
  in_progress: [CircleDashed, "Running"],
  completed: [Check, "Done"],
  failed: [X, "Failed"],
  cancelled: [Ban, "Cancelled"],
  rejected: [Ban, "Not run"],
} as const;

/** A call that stands `alone` is code that a person ran from a reply, to see what it gives. */
export function ToolCard({ call, message, alone }: { call: ToolCall; message: string; alone: boolean }) {
  const chat = useChat();
  const { approval, cell_id, cell_change, input, output, paths } = call;
  if (approval?.state === "pending") return <Asking key={approval.id} call={call} approval={approval} />;
  const status = approval?.state === "rejected" ? "rejected" : call.status;
  const [Icon, word] = STATUSES[status];
  const notes = [call.note, outcome(chat, call), cell_change?.undone && "Undone"].filter(Boolean);
  const deleted = cell_change?.action === "deleted" && !cell_change.undone; // as its title says
  const summary = (
    <>
      <Icon size={13} class={`status ${status}`} role="img" aria-label={word} />
      <span class="tool-title">
        <Title text={call.title} />
        {cell_id && !deleted && (
          <span>
            {" "}
            <CellLink id={cell_id} />
          </span>
        )}
        {notes.map((note) => ` · ${note}`)}
      </span>
    </>
  );
  const worthSeeing = output.some(({ type }) => type !== "text") && status !== "rejected" && status !== "cancelled";
  return (
    <div class="step tool">
      {input || output.length || paths.length || call.left_out ? (
        <Fold
          summary={summary}
          label={cell_id ? [call.title, ...notes].join(" · ") : undefined}
          open={alone || worthSeeing}
          text={() => [input, ...output.map(wordsOf)].join("\n")}
        >
          <div class="card tool-body">
            <Details call={call} inputClass="wrapped bounded" />
            {approval && <Caution call={call} />}
          </div>
        </Fold>
      ) : (
        <div class="fold dim">{summary}</div>
      )}
      {cell_change &&
        !cell_change.undone &&
        !cell_change.too_large &&
        chat.state.edits_cells.value &&
        chat.usable.value && (
          <Action run={() => chat.act("undo_cell_change", { message, tool_call: call.id })}>Undo step</Action>
        )}
      {!approval && <Caution call={call} />}
    </div>
  );
}

function wordsOf(output: Output): string {
  return output.type === "diff" ? output.new : output.type === "image" ? "" : output.text;
}
