import { wording } from "../../format";
import { Code } from "../../markdown/Code";
import type { Entry } from "../../state/transcript";
import { Fold } from "./Fold";
import { LeftOut } from "./LeftOut";

/** What the persona was told of the kernel and the notebook, word for word. */
export function SituationNote({ entry }: { entry: Entry }) {
  const note = entry.heading.value.situation;
  return (
    note && (
      <div class="step">
        <Fold summary={`${wording.told} ${note.summary}`} text={() => ""}>
          {note.text ? <Code text={note.text} class="card wrapped bounded" /> : <LeftOut what="That text" />}
        </Fold>
      </div>
    )
  );
}
