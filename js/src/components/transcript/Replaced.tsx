import { useComputed } from "@preact/signals";
import { History } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { plural } from "../../format";
import type { Entry } from "../../state/transcript";
import { Fold } from "./Fold";
import { FoundContext, Sought } from "./found";

/** Messages that an Edit or a Retry took back. */
export function Replaced({ entries, children }: { entries: Entry[]; children: ComponentChildren }) {
  const found = useContext(FoundContext);
  const hit = useComputed(() => found.value?.message).value;
  const sought = entries.some(({ id }) => id === hit) ? (hit as string) : "";
  const summary = (
    <>
      <History size={13} />
      {plural(entries.length, "replaced message")}
    </>
  );
  return (
    <div class="replaced">
      <Sought.Provider value={sought}>
        <Fold summary={summary} text={() => sought}>
          <div class="replaced-messages">{children}</div>
        </Fold>
      </Sought.Provider>
    </div>
  );
}
