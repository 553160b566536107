/** Altair ships no JavaScript, so this is its library. It runs only within a chart's frame. */

import embed from "vega-embed";

Object.assign(globalThis, { vegaEmbed: embed });
