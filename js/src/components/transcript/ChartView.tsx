import { useEffect, useRef, useState } from "preact/hooks";
import { Code } from "../../markdown/Code";
import { onDemand } from "../../markdown/on-demand";
import { Picture } from "../../markdown/Picture";
import { useChat } from "../../state/chat";
import type { Chart, Image } from "../../wire";
import { Fold } from "./Fold";

const useCharts = onDemand<typeof import("../../charts/bundle")>("charts");

/** The chart itself where it can be drawn, or else its picture, or else its description. */
export function ChartView({ chart, text, picture }: { chart: Chart; text: string; picture?: Image }) {
  const chat = useChat();
  const charts = useCharts();
  const element = useRef<HTMLDivElement>(null);
  const [drawn, setDrawn] = useState(false);
  const [label = ""] = text.split("\n");
  useEffect(() => {
    if (!chart.spec || !element.current) return;
    return charts?.draw(element.current, chart, label, (name) => chat.request("load_script", { name }), setDrawn);
  }, [charts, chart.spec]);
  return (
    <div class="tool-arguments">
      <div class={drawn || picture ? "tool-picture" : ""}>
        <div class="chart" ref={element} />
        {!drawn && picture && <Picture image={picture} label={label} />}
      </div>
      <Fold summary="Description" open={!drawn && !picture} text={() => text}>
        <Code text={text} class="wrapped bounded printed" />
      </Fold>
    </div>
  );
}
