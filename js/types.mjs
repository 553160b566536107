// Generates src/wire.ts from the Python models. Run it with the project's Python on PATH.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const schema = JSON.parse(execFileSync("python", ["wire_schema.py"], { encoding: "utf8" }));
schema.anyOf = Object.keys(schema.$defs).map((name) => ({ $ref: `#/$defs/${name}` }));
const options = {
  additionalProperties: false,
  ignoreMinAndMaxItems: true,
  bannerComment: "// Generated. Do not edit.",
};
writeFileSync("src/wire.ts", await compile(schema, "Wire", options));
