import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { plural } from "../../format";
import { type Chat, useChat } from "../../state/chat";
import { type Entry, entryOf } from "../../state/transcript";
import { due, isOver, withinReach } from "../../state/undo";
import { useView, type View } from "../../state/view";
import { Decide } from "../Decide";
import { Buttons, Dialog } from "../dialogs/Dialog";
import { useExchange } from "./Exchange";
import { Listed } from "./Names";

function undoable(chat: Chat, { heading: { value: heading } }: Entry) {
  return isOver(heading) ? due(withinReach(heading.changes, chat.state.edits_cells.value), false) : [];
}

/** How many later messages would be replaced along with this one. */
export function laterThan(chat: Chat, message: string): Promise<number> {
  return chat.request("check_reach", { message }).then(
    ({ later }) => later,
    () => 0, // sending says why
  );
}

export function AlsoReplaced({ later }: { later: Promise<number> }) {
  const [count, setCount] = useState(0);
  useEffect(() => void later.then(setCount), [later]);
  return <span class="editor-remark dim">{count > 0 && alsoReplaces(count)}</span>;
}

function alsoReplaces(later: number): string {
  return `This also replaces ${plural(later, "later message")}, with the replies.`;
}

/**
 * Resolves to whether to go on with the `action`. It asks if there are changes to undo, or more later messages than
 * the person has been `shown`.
 */
export async function confirmGoingBack(chat: Chat, view: View, message: string, action: string, shown = 0) {
  const reach = await chat.request("check_reach", { message }).catch((error: Error) => {
    chat.problem.value = error.message;
  });
  if (!reach) return false;
  const turns = reach.changing
    .map((heading) => chat.transcript.find(heading.id) ?? entryOf({ ...heading, parts: [] }))
    .filter((reply) => undoable(chat, reply).length);
  if (!turns.length && reach.later <= shown) return true;
  return new Promise<boolean>((settle) =>
    view.open(<GoingBack turns={turns} later={reach.later} action={action} settle={settle} />),
  );
}

interface Props {
  turns: Entry[];
  later: number;
  action: string;
  settle(goOn: boolean): void;
}

function GoingBack({ turns, later, action, settle }: Props) {
  const chat = useChat();
  const { closeDialog } = useView();
  const { run, busy, problem, question } = useExchange();
  const outcome = useRef({ closed: false, goOn: false }).current;
  useLayoutEffect(
    () => () => {
      outcome.closed = true;
      settle(outcome.goOn);
    },
    [],
  );

  function goOn() {
    if (outcome.closed) return;
    outcome.goOn = true;
    closeDialog();
  }

  async function undo() {
    for (const turn of turns.toReversed()) {
      if (outcome.closed || !(await run(turn, undoable(chat, turn)))) return;
    }
    goOn();
  }

  const changes = useRef(turns.flatMap((turn) => undoable(chat, turn))).current;
  const distinct = [...new Map(changes.map((change) => [change.name, change])).values()];
  return (
    <Dialog title={turns.length ? "Undo its changes first?" : "Go back to here?"} problem={problem}>
      {later > 0 && <p>{alsoReplaces(later)} You can still read them, but the personas forget them.</p>}
      {turns.length > 0 && (
        <p>
          {turns.length > 1 ? "The turns that this replaces" : "The turn that this replaces"} changed{" "}
          <Listed changes={distinct} />.
        </p>
      )}
      {question ?? (
        <Buttons onCancel={closeDialog}>
          {turns.length > 0 && <Decide onClick={() => busy || goOn()}>Keep and {action}</Decide>}
          <Decide class="button primary" onClick={undo}>
            {turns.length ? "Undo" : "Go back"} and {action}
          </Decide>
        </Buttons>
      )}
    </Dialog>
  );
}
