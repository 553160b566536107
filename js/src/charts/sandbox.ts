/** A frame with no origin and no network, in which only the scripts that we hand it run. */

const SANDBOX = "allow-scripts";

function quoted(text: string): string {
  return `"${text.replaceAll("&", "&amp;").replaceAll('"', "&quot;")}"`;
}

export function sandbox(script: string, library: string): HTMLIFrameElement {
  const nonce = crypto.getRandomValues(new Uint32Array(4)).join("");
  // Plotly's WebGL compiles code of its own. Only the others' specs can hold code, and they get no `eval`.
  const scripts = `'nonce-${nonce}'${library === "plotly" ? " 'unsafe-eval'" : ""}`;
  const policy = `default-src 'none'; script-src ${scripts}; style-src 'unsafe-inline'; img-src data: blob:; font-src data:; form-action 'none'; base-uri 'none'`;
  const head = `<!doctype html><meta http-equiv="Content-Security-Policy" content="${policy}"><meta http-equiv="x-dns-prefetch-control" content="off"><style>html,body,iframe{display:block;width:100%;height:100%;margin:0;border:0;overflow:hidden}</style>`;
  const inner = `${head}<div id="chart"></div><script nonce="${nonce}">${script}</script>`;
  const frame = document.createElement("iframe");
  frame.sandbox.add(SANDBOX);
  // Only the policy of its parent stops a frame from going to an address itself, hence one within another.
  frame.srcdoc = `${head}<iframe title="Chart" sandbox="${SANDBOX}" srcdoc=${quoted(inner)}></iframe>`;
  return frame;
}
