/** `dir="auto"` goes by the first letter, code included, and does not look into a list's paragraphs. */

import type { Token, Tokens } from "marked";

const RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc";
const RTL_LETTER = new RegExp(`[${RTL}]`);
const WORD = new RegExp(`https?://\\S+|&\\w+;|([${RTL}]+)|((?:(?![${RTL}])\\p{L})+)`, "gu");

type Holder = Token | Tokens.TableCell;

/** For each word outside code, whether it runs from the right. */
function words(holder: Holder): boolean[] {
  const { type, text, tokens, items, header, rows } = holder as Tokens.Generic;
  const inside: Holder[] | undefined = rows ? [...header, ...rows.flat()] : (items ?? tokens);
  if (inside) return type === "image" ? [] : inside.flatMap(words);
  return type === "text" ? [...text.matchAll(WORD)].flatMap(([, rtl, ltr]) => (rtl || ltr ? !ltr : [])) : [];
}

/** A block runs from the right if its first word does, or most do. */
export function direction(block: Holder): "rtl" | "ltr" {
  const all = RTL_LETTER.test("raw" in block ? block.raw : block.text) ? words(block) : [];
  return all[0] || 2 * all.filter(Boolean).length > all.length ? "rtl" : "ltr";
}
