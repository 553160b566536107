import { useEffect, useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import type { Change, Detail, Pair, Row } from "../../wire";
import { DiffView } from "../transcript/DiffView";
import { revealHidden } from "../transcript/terminal";

const SIGNS = { changed: "", removed: "− ", added: "+ " };

/** The values are fetched, and last only while this is open. A turn that is not `over` may change them yet. */
export function DetailView({ message, change, over }: { message: string; change: Change; over: boolean }) {
  const chat = useChat();
  const [detail, setDetail] = useState<Detail | string>("Loading…");
  useEffect(() => {
    let wanted = true;
    void chat
      .request("read_change", { message, change: change.id })
      .catch((error: Error) => error.message)
      .then((answer) => wanted && setDetail(answer));
    return () => {
      wanted = false;
    };
  }, [JSON.stringify(change), over]);
  if (typeof detail === "string") return <p class="change-detail dim">{detail}</p>;
  const { label, columns, rows, diff, caption } = detail;
  return (
    <div class="change-detail">
      {rows.length > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        <div class="change-rows" tabIndex={0}>
          <table aria-label={`What differs in ${change.name}`}>
            <thead>
              <tr>
                {[label, ...columns].map((name, index) => (
                  <th key={index} scope="col">
                    <Value text={name} />
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>{rows.map(rowOf)}</tbody>
          </table>
        </div>
      )}
      {diff && (
        <div class="card">
          <DiffView path={diff.path} before={diff.old} after={diff.new} />
        </div>
      )}
      {caption && <p class="dim">{caption}</p>}
    </div>
  );
}

function rowOf({ label, fate, values }: Row) {
  return (
    <tr class={fate}>
      <th scope="row">
        <span aria-hidden>{SIGNS[fate]}</span>
        <Value text={label} />
        <span class="unseen">, {fate}</span>
      </th>
      {values.map((pair, index) => (
        <td key={index}>{fate === "changed" ? sides(pair) : <Value text={pair.old ?? pair.new} />}</td>
      ))}
    </tr>
  );
}

function sides({ old, new: now }: Pair) {
  if (old === now) return <Value text={old} />;
  return (
    <>
      {old !== null && (
        <del>
          <Value text={old} />
        </del>
      )}
      {old !== null && now !== null && " → "}
      {now !== null && (
        <ins>
          <Value text={now} />
        </ins>
      )}
    </>
  );
}

function Value({ text }: { text: string | null }) {
  return <bdi>{revealHidden(text ?? "")}</bdi>;
}
