/** Marks the cells that ran before a change to something that they read. */

import { useChat } from "../../state/chat";
import { runAgain, staleCells } from "../../state/stale";
import type { StaleCell } from "../../wire";
import { Names } from "../changes/Names";
import { UnderCells } from "./UnderCells";

const NAMES = 3;

export function StaleMarks() {
  const chat = useChat();
  return <UnderCells rows={new Map(staleCells(chat).map((cell) => [cell.id, <Mark key={cell.id} cell={cell} />]))} />;
}

function Mark({ cell }: { cell: StaleCell }) {
  const chat = useChat();
  const { changed, inherited, repeats } = cell;
  return (
    <>
      <span class="marked dim">
        {changed.length ? (
          <>Ran before {some(changed)} changed</>
        ) : (
          <>
            Uses {some(inherited)}, which {inherited.length > 1 ? "are" : "is"} out of date
          </>
        )}
        {repeats.length > 0 && <> · another run changes {some(repeats)} once more</>}
      </span>
      <button type="button" class="link" onClick={() => runAgain(chat, [cell])}>
        Run again
      </button>
    </>
  );
}

function some(names: string[]) {
  return [<Names key="names" names={names.slice(0, NAMES)} />, names.length > NAMES && " and more"];
}
