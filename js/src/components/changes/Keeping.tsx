/** The part of the card that keeps the notebook in step with what the turn did. */

import { useSignal } from "@preact/signals";
import { count, plural } from "../../format";
import { CodeBlock, Runnable } from "../../markdown/CodeBlock";
import { useChat } from "../../state/chat";
import { runAgain, staleCells } from "../../state/stale";
import type { Kept } from "../../wire";
import { Note } from "../Note";
import { CellLink } from "../notebook/CellLink";
import { Names } from "./Names";

export function useKeeping() {
  const chat = useChat();
  const outcome = useSignal<Kept | Error | null>(null);
  const busy = useSignal(false);
  async function keep(names: string[]): Promise<void> {
    if (busy.peek()) return;
    busy.value = true;
    outcome.value = await chat.request("keep_as_cell", { names }).catch((error: Error) => error);
    busy.value = false;
  }
  const last = outcome.value;
  const said =
    last instanceof Error ? (
      <Note level="error">{last.message}</Note>
    ) : (
      last && (
        <div class="changes-notes">
          <Outcome kept={last} />
        </div>
      )
    );
  return { keep, said };
}

export type Keep = ReturnType<typeof useKeeping>["keep"];

export function KeepButton({ names, keep, children }: { names: string[]; keep: Keep; children: string }) {
  return (
    <button
      type="button"
      class="link"
      title="Made in the chat. Add the steps to the notebook, so that it runs from the top"
      onClick={({ detail }) => detail < 2 && keep(names)}
    >
      {children}
    </button>
  );
}

export function Outcome({ kept }: { kept: Kept }) {
  const { cells, to_paste, doubts } = kept;
  return (
    <div class="kept" role="status">
      {cells.length > 0 && <p>Kept as {cells.map((id, at) => [at > 0 && ", ", <CellLink key={id} id={id} />])}</p>}
      {to_paste.length > 0 && <p>Cells cannot be added in this editor. Paste this under the cells that it needs.</p>}
      <Runnable.Provider value={false}>
        {to_paste.map((source, at) => (
          <CodeBlock key={at} pieces={[source]} language="python" />
        ))}
      </Runnable.Provider>
      {doubts.length > 0 && (
        <p class="loss">
          A run from the top may give another <Names names={doubts} />: code that sets it failed halfway, ran out of
          order, or has been undone, edited or deleted since.
        </p>
      )}
      {cells.length + to_paste.length + doubts.length === 0 && <p>The notebook already has those steps.</p>}
    </div>
  );
}

export function Loose({ names, keep }: { names: string[]; keep: Keep }) {
  return (
    <div class="row changes-foot">
      <span class="marked dim grow">{count(names.length)} of these exist only in the kernel</span>
      <KeepButton names={names} keep={keep}>
        Keep all
      </KeepButton>
    </div>
  );
}

export function RanBefore({ reply }: { reply: string }) {
  const chat = useChat();
  const cells = staleCells(chat).filter(({ replies }) => replies.includes(reply));
  const [first] = cells;
  if (!first) return null;
  return (
    <div class="row changes-foot">
      <span class="marked dim grow">
        <CellLink id={first.id}>{plural(cells.length, "cell")}</CellLink> ran before these changes
      </span>
      <button type="button" class="link" onClick={({ detail }) => detail < 2 && runAgain(chat, cells)}>
        Run {cells.length > 1 ? "them" : "it"} again
      </button>
    </div>
  );
}
