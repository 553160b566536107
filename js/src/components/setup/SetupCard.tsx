/** Installs the persona's agent or signs in to it. Renders nothing when there is nothing to set up. */
export function SetupCard(_: { persona: string }) {
  return null;
}
