/** Grammars that a Python notebook seldom needs. The kernel sends them when such code first appears. */

export { default as ini } from "highlight.js/lib/languages/ini";
export { default as javascript } from "highlight.js/lib/languages/javascript";
export { default as julia } from "highlight.js/lib/languages/julia";
export { default as r } from "highlight.js/lib/languages/r";
export { default as sql } from "highlight.js/lib/languages/sql";
export { default as xml } from "highlight.js/lib/languages/xml";
export { default as yaml } from "highlight.js/lib/languages/yaml";
