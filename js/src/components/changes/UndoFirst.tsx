import { useLayoutEffect, useRef } from "preact/hooks";
import { type Chat, useChat } from "../../state/chat";
import type { Entry } from "../../state/transcript";
import { due, isOver, withinReach } from "../../state/undo";
import { useView, type View } from "../../state/view";
import { Decide } from "../Decide";
import { Buttons, Dialog } from "../dialogs/Dialog";
import { useExchange } from "./Exchange";
import { Listed } from "./Names";

function undoable(chat: Chat, { heading: { value: heading } }: Entry) {
  return isOver(heading) ? due(withinReach(heading.changes, chat.state.edits_cells.value), false) : [];
}

/** Offers to undo the replies that are about to be replaced. Resolves to whether to go on with the `action`. */
export async function offerUndo(chat: Chat, view: View, replies: Entry[], action: string): Promise<boolean> {
  const turns = replies.filter((reply) => undoable(chat, reply).length);
  if (!turns.length) return true;
  return new Promise((settle) => view.open(<UndoFirst turns={turns} action={action} settle={settle} />));
}

function UndoFirst({ turns, action, settle }: { turns: Entry[]; action: string; settle(goOn: boolean): void }) {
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
    <Dialog title="Undo its changes first?" problem={problem}>
      <p>
        {turns.length > 1 ? "The turns that this replaces" : "The turn that this replaces"} changed{" "}
        <Listed changes={distinct} />.
      </p>
      {question ?? (
        <Buttons onCancel={closeDialog}>
          <Decide onClick={() => busy || goOn()}>Keep and {action}</Decide>
          <Decide class="button primary" onClick={undo}>
            Undo and {action}
          </Decide>
        </Buttons>
      )}
    </Dialog>
  );
}
