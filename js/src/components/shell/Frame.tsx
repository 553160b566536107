import { useSignal } from "@preact/signals";
import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { Handle } from "./Handle";

const [LOWEST, HIGHEST] = [200, 4000];
const HOST_CHROME = 280; // the height that a browser and an editor take for themselves, roughly

/** Gives the chat its height, and holds its place in the notebook while it fills the window. */
export function Frame({ shell, children }: { shell: RefObject<HTMLElement | null>; children: ComponentChildren }) {
  const { model } = useChat();
  const view = useView();
  const { dock } = view;
  const expanded = view.expanded.value;
  const docked = dock.docked.value;
  const height = useSignal(model.get("height"));
  // Nothing can leave an iframe (VS Code, Colab), so there the chat grows in place.
  const framed = window.top !== window && !docked;
  const resize = (pixels: number) => {
    height.value = Math.round(Math.min(HIGHEST, Math.max(LOWEST, pixels)));
  };

  useLayoutEffect(() => {
    const follow = () => resize(model.get("height"));
    model.on("change:height", follow);
    return () => model.off("change:height", follow); // JupyterLab keeps closed models, and would keep this view
  }, []);

  useLayoutEffect(() => {
    const element = shell.current;
    if (!expanded || !element) return;
    if (framed) {
      const before = height.peek();
      resize(Math.max(before, screen.availHeight - HOST_CHROME));
      return () => resize(before);
    }
    element.popover = "manual";
    element.showPopover();
    return () => element.removeAttribute("popover");
  }, [expanded]);

  return (
    <div class="frame" style={{ height: docked ? "100%" : `${height.value}px` }}>
      {children}
      {expanded ? null : docked ? (
        <Handle
          of="Width"
          size={dock.width}
          least={dock.narrowest}
          most={dock.widest}
          resize={(pixels) => dock.resize(pixels)}
        />
      ) : (
        <Handle of="Height" size={height} least={LOWEST} most={HIGHEST} resize={resize} />
      )}
    </div>
  );
}
