import { signal } from "@preact/signals";
import { useContext, useMemo } from "preact/hooks";
import { onDemand } from "./on-demand";
import { Seen, Slab } from "./Slab";
import "./code.css";

const PIECE = /[\s\S]{1,3000}[^\n]{0,20000}\n?/g;
const SELDOM = /^((java|type)script|[cm]?[jt]sx?|julia|r|sql|ini|toml|ya?ml|xml|x?html|svg|rss|atom|xs[dl]|plist)$/i;

const useLanguages = onDemand<typeof import("./languages-bundle")>("languages");
const highlighter = signal<typeof import("./highlighter") | null>(null);

function Highlighted({ text, language }: { text: string; language: string }) {
  const wanted = useContext(Seen) && language !== "";
  const loaded = wanted ? highlighter.value : null;
  const more = useLanguages(wanted && SELDOM.test(language));
  if (wanted && !loaded) {
    void import("./highlighter").then((module) => {
      highlighter.value = module;
    });
  }
  return <>{useMemo(() => loaded?.highlight(text, language, more) ?? text, [loaded, more, text, language])}</>;
}

function Piece({ text, language }: { text: string; language: string }) {
  return useMemo(
    () => (
      <Slab lines={Math.max(1, text.split("\n").length - 1)}>
        <Highlighted text={text} language={language} />
      </Slab>
    ),
    [text, language],
  );
}

interface Props {
  /** The text, whole or in pieces that end at line ends. */
  text: string | string[];
  language?: string;
  class?: string;
}

/** Preformatted text of any length. */
export function Code({ text, language = "", class: kind = "" }: Props) {
  const pieces = useMemo(() => (typeof text === "string" ? (text.match(PIECE) ?? []) : text), [text]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class={`code ${kind}`} tabIndex={0}>
      {pieces.length > 1 ? (
        pieces.map((piece, index) => <Piece key={index} text={piece} language={language} />)
      ) : (
        <Highlighted text={pieces[0] ?? ""} language={language} />
      )}
    </div>
  );
}
