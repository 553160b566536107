const KNOWN: Record<string, [initials: string, colour: string]> = {
  Claude: ["Cl", "#b5562f"],
  Codex: ["Cx", "#0d7f68"],
  Gemini: ["Ge", "#3367d6"],
  Copilot: ["Cp", "#6e40c9"],
  OpenCode: ["Oc", "#4b5563"],
  Goose: ["Go", "#0e7490"],
  Vibe: ["Vi", "#c2410c"],
  Kiro: ["Ki", "#9333ea"],
  Demo: ["De", "#64748b"],
};

function look(name: string): [string, string] {
  const [first = "?", second = ""] = name.includes(" ") ? name.split(/ +/).map((word) => [...word][0]) : [...name];
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 7);
  return [first.toUpperCase() + second, `oklch(0.5 0.12 ${hue})`];
}

/** Decoration: the name always stands beside it, or in its control's label. */
export function Avatar({ name }: { name: string }) {
  const [initials, background] = (Object.hasOwn(KNOWN, name) && KNOWN[name]) || look(name);
  return (
    <span class="avatar" style={{ background }} aria-hidden="true">
      {initials}
    </span>
  );
}
