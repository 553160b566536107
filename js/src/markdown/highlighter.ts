/** Imported on first use, so that opening a chat does not pay for it. */

import type { LanguageFn } from "highlight.js";
import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import diff from "highlight.js/lib/languages/diff";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import { type ComponentChildren, h } from "preact";

for (const [name, language] of Object.entries({ bash, diff, json, python })) {
  hljs.registerLanguage(name, language);
}
hljs.registerAliases(["typescript", "ts", "tsx"], { languageName: "javascript" });
hljs.registerAliases(["shell", "console"], { languageName: "bash" });
hljs.registerAliases(["python3"], { languageName: "python" });

const LONGEST = 12_000;
const ESCAPES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

/** As elements rather than HTML, so that a growing block keeps the nodes it has. */
export function highlight(code: string, language: string, more: Record<string, LanguageFn> | null): ComponentChildren {
  for (const [name, grammar] of Object.entries(more ?? {})) {
    if (!hljs.getLanguage(name)) hljs.registerLanguage(name, grammar);
  }
  if (code.length > LONGEST || !hljs.getLanguage(language)) return code;
  const open: ComponentChildren[][] = [[]];
  for (const [piece, scope] of hljs
    .highlight(code, { language })
    .value.matchAll(/<span class="(.*?)">|<\/span>|[^<]+/g)) {
    if (scope) {
      const children: ComponentChildren[] = [];
      open.at(-1)?.push(h("span", { class: scope }, children));
      open.push(children);
    } else if (piece === "</span>") {
      open.pop();
    } else {
      open.at(-1)?.push(piece.replace(/&[^;]+;/g, (escaped) => ESCAPES[escaped] ?? escaped));
    }
  }
  return open[0];
}
