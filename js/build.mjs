// Bundles the view into notebook_chat/static. With --watch, it does so on every change.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { context } from "esbuild";

const OUT = "../notebook_chat/static";

// anywidget's own CSS does not reach a shadow root, so each bundle carries its styles as the string STYLES.
const inlineStyles = {
  name: "inline-styles",
  setup(build) {
    build.onEnd(({ outputFiles, errors }) => {
      if (errors.length) return;
      mkdirSync(OUT, { recursive: true });
      for (const file of outputFiles.filter(({ path }) => path.endsWith(".js"))) {
        const styles = outputFiles.find(({ path }) => path === file.path.replace(/js$/, "css"));
        const text = file.text
          .replace("__STYLES__", () => JSON.stringify(styles?.text ?? ""))
          .replace(/^(lucide-preact\/\S+:\n)+/gm, "lucide-preact:\n"); // above its licence, a line for each icon
        writeFileSync(`${OUT}/${basename(file.path)}`, text);
        // Each chat sends the view with its state. As text, since every host carries that.
        if (basename(file.path) === "widget.js") {
          writeFileSync(`${OUT}/widget.js.gz.txt`, gzipSync(text, { level: 9 }).toString("base64"));
        }
      }
    });
  },
};

const options = {
  outdir: OUT,
  bundle: true,
  minify: true,
  target: "es2022",
  write: false,
  loader: { ".woff2": "dataurl" },
  define: { STYLES: "__STYLES__", "define.amd": "false" }, // some hosts have RequireJS on the page
  plugins: [inlineStyles],
};
const modules = {
  loader: "src/loader.ts",
  widget: "src/widget.ts",
  maths: "src/markdown/maths-bundle.ts",
  languages: "src/markdown/languages-bundle.ts",
  charts: "src/charts/bundle.ts",
};
const withinCharts = { frame: "src/charts/frame.ts", vega: "src/charts/vega.ts" };

for (const [format, entryPoints] of Object.entries({ esm: modules, iife: withinCharts })) {
  const builder = await context({ ...options, format, entryPoints });
  if (process.argv.includes("--watch")) {
    await builder.watch();
  } else {
    await builder.rebuild();
    await builder.dispose();
  }
}
