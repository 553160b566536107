/** The size of a value on the wire. */
export function bytes(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value)).length;
}

export function fromBase64(text: string): Blob {
  const binary = atob(text);
  const content = new Uint8Array(binary.length);
  for (let index = 0; index < content.length; index++) content[index] = binary.charCodeAt(index);
  return new Blob([content]);
}

/** A saved page's HTML and LaTeX come gzipped. */
export async function withTextUnpacked(data: Record<string, unknown>): Promise<Record<string, unknown>> {
  const whole = { ...data };
  for (const mime of Object.keys(data).filter((mime) => mime.startsWith("text/"))) {
    const packed = fromBase64(data[mime] as string).stream();
    whole[mime] = await new Response(packed.pipeThrough(new DecompressionStream("gzip"))).text();
  }
  return whole;
}
