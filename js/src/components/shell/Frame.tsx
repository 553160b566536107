import { useSignal } from "@preact/signals";
import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";

const [LOWEST, HIGHEST, STEP] = [200, 4000, 40];
const HOST_CHROME = 280; // the height that a browser and an editor take for themselves, roughly
const STEPS: Record<string, number> = { ArrowUp: -STEP, ArrowDown: STEP };

/** Gives the chat its height, and holds its place in the notebook while it fills the window. */
export function Frame({ shell, children }: { shell: RefObject<HTMLElement | null>; children: ComponentChildren }) {
  const { model } = useChat();
  const expanded = useView().expanded.value;
  const height = useSignal(model.get("height"));
  const grabbedAt = useRef(0);
  // Nothing can leave an iframe (VS Code, Colab), so there the chat grows in place.
  const framed = window.top !== window;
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
    <div class="frame" style={{ height: `${height.value}px` }}>
      {children}
      {/* biome-ignore lint/a11y/useSemanticElements: an <hr> cannot be operated */}
      <div
        class="frame-handle"
        role="separator"
        tabIndex={0}
        title="Drag to change the height"
        aria-label="Height"
        aria-valuemin={LOWEST}
        aria-valuemax={HIGHEST}
        aria-valuenow={height.value}
        hidden={expanded}
        onPointerDown={(event) => {
          event.preventDefault();
          event.currentTarget.setPointerCapture(event.pointerId);
          grabbedAt.current = event.clientY - height.value;
        }}
        onPointerMove={(event) => {
          if (event.currentTarget.hasPointerCapture(event.pointerId)) resize(event.clientY - grabbedAt.current);
        }}
        onKeyDown={(event) => {
          const step = STEPS[event.key];
          if (!step) return;
          event.preventDefault();
          resize(height.value + step);
        }}
      />
    </div>
  );
}
