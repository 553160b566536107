import { useRef } from "preact/hooks";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { SetupCard } from "./SetupCard";

/** For those whom this person addresses, and for whatever is being installed. */
export function SetupCards() {
  const to = useView().draft.address.to.value;
  const installing = useChat().state.setup.value.flatMap(({ persona, stage }) => (stage === "install" ? persona : []));
  // Among several people a pick ends with its message, which may still wait for the card.
  const addressed = useRef(to);
  if (to.length) addressed.current = to;
  return (
    <>
      {[...new Set([...addressed.current, ...installing])].map((name) => (
        <SetupCard key={name} persona={name} />
      ))}
    </>
  );
}
