import { createPortal } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { useView } from "../../state/view";
import { shadowIn } from "../../styles";

/** What a docked chat leaves in its cell. */
export function DockedLine() {
  return useView().dock.docked.value ? <Line /> : null;
}

function Line() {
  const { el, dock, theme } = useView();
  const root = useMemo(() => shadowIn(document.createElement("div")), []);
  useLayoutEffect(() => {
    root.host.setAttribute("data-lm-suppress-shortcuts", "true"); // or Enter on the button would edit the cell
    el.append(root.host);
    return () => root.host.remove();
  }, []);
  return createPortal(
    <p class="chat docked-line" data-theme={theme}>
      This chat is docked at the side.{" "}
      <button type="button" class="link" onClick={() => dock.toggle()}>
        Bring it back
      </button>
    </p>,
    root,
  );
}
