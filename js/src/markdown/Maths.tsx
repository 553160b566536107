import { useLayoutEffect, useRef } from "preact/hooks";
import { onDemand } from "./on-demand";

const useTypesetter = onDemand<typeof import("./maths-bundle")>("maths");

/** Shows its source until the typesetter has come, and if the formula is faulty. */
export function Maths({ tex, display, source }: { tex: string; display: boolean; source: string }) {
  const element = useRef<HTMLSpanElement>(null);
  const loaded = useTypesetter();
  useLayoutEffect(() => {
    if (element.current && !loaded?.typeset(tex, element.current, display)) element.current.textContent = source;
  }, [loaded, tex, display]);
  return <span class={display ? "maths display" : "maths"} ref={element} />;
}
