import { Ban, Check, CircleDashed, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { Action } from "../../markdown/Action";
import { useChat } from "../../state/chat";
import type { Entry } from "../../state/transcript";
import type { ToolCall } from "../../wire";
import { CellLink } from "../notebook/CellLink";
import { Asking } from "./Asking";
import { Fold } from "./Fold";
import { isPrinting } from "./nesting";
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
  background: [CircleDashed, "Started in the background"],
} as const;

/** What a subagent's card has beside its own call. */
export interface Steps {
  working: boolean;
  /** How many there are, and what it is doing now. */
  words: ComponentChildren;
  text(): string;
  draw(open: boolean): ComponentChildren;
}

interface Props {
  call: ToolCall;
  entry: Entry;
  steps?: Steps;
}

function statusOf({ call: { approval, status, subagent }, entry, steps }: Props): keyof typeof STATUSES {
  if (approval?.state === "rejected") return "rejected";
  if (steps?.working) return "in_progress";
  if (subagent !== "background" || status !== "completed") return status;
  // Nothing says when it has finished, except that its turn comes to a proper end.
  const { streaming, stop_reason } = entry.heading.value;
  return streaming || stop_reason !== "end_turn" ? "background" : status;
}

export function ToolCard({ call, entry, steps }: Props) {
  const chat = useChat();
  const alone = entry.heading.peek().role === "system"; // code that a person ran from a reply, to see what it gives
  const { approval, cell_id, cell_change, input, output, paths } = call;
  const printedLive = useRef(false); // it then stays open, since someone may be reading it
  printedLive.current ||= isPrinting(call);
  if (approval?.state === "pending")
    return (
      <>
        <Asking key={approval.id} call={call} approval={approval} />
        {steps?.draw(false)}
      </>
    );
  const status = statusOf({ call, entry, steps });
  const [Icon, word] = STATUSES[status];
  const ending = call.signal ? `Ended by ${call.signal}` : call.exit_code && `Exit code ${call.exit_code}`;
  const notes = [call.note, ending, outcome(chat, call), cell_change?.undone && "Undone"].filter(Boolean);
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
        {steps?.words}
      </span>
    </>
  );
  const worthSeeing = output.some(({ type }) => type !== "text") && status !== "rejected" && status !== "cancelled";
  const hasBody = Boolean(input || output.length || paths.length || call.left_out || call.exit_code === 0);
  const body = hasBody && (
    <div class="card tool-body">
      <Details call={call} inputClass="wrapped bounded" />
      {approval && <Caution call={call} />}
    </div>
  );
  const text = () => [input, ...output.map(wordsOf)].join("\n");
  return (
    <div class="step tool">
      {hasBody || steps ? (
        <Fold
          summary={summary}
          label={cell_id ? [call.title, ...notes].join(" · ") : undefined}
          open={alone || worthSeeing || printedLive.current}
          text={() => `${text()}\n${steps?.text() ?? ""}`}
          below={
            steps &&
            ((open) => (
              <>
                {steps.draw(open)}
                {open && body && <div class="substeps">{body}</div>}
              </>
            ))
          }
        >
          {!steps && body}
        </Fold>
      ) : (
        <div class="fold dim">{summary}</div>
      )}
      {cell_change &&
        !cell_change.undone &&
        !cell_change.too_large &&
        chat.state.edits_cells.value &&
        chat.usable.value && (
          <Action run={() => chat.act("undo_cell_change", { message: entry.id, tool_call: call.id })}>Undo step</Action>
        )}
      {!approval && <Caution call={call} />}
    </div>
  );
}

function wordsOf(output: Output): string {
  return output.type === "diff" ? output.new : output.type === "image" ? "" : output.text;
}
