/** Turns pasted, dropped and picked files into attachments. */

import { megabytes } from "../../format";
import type { Chat } from "../../state/chat";
import { connected, type Draft } from "../../state/draft";
import type { Attachment } from "../../wire";

const MOST_FILES = 20;
const SOURCE_IMAGE_BYTES = 50_000_000;
const IMAGE_BYTES = 1_500_000;
const IMAGE_SIDE = 2000; // model providers refuse or shrink anything larger

export function attachFiles(chat: Chat, draft: Draft, files: Iterable<File>): void {
  const all = [...files];
  const tooMany = all.length > MOST_FILES;
  chat.problem.value = tooMany ? `Attach at most ${MOST_FILES} files at once, or name their folder instead.` : null;
  for (const file of tooMany ? [] : all) {
    draft.attach(file.name, /^image\/(png|jpeg|gif|webp|bmp|avif)$/.test(file.type) ? image(file) : upload(chat, file));
  }
  draft.focus();
}

export function chooseFiles(options: { multiple?: boolean; accept?: string }, chosen: (files: File[]) => void): void {
  const input = Object.assign(document.createElement("input"), { type: "file", ...options });
  input.onchange = () => chosen([...(input.files ?? [])]);
  input.click();
}

export function checkSize(file: File, limit: number, fix: string): void {
  if (file.size <= limit) return;
  throw new Error(`${file.name} is ${megabytes(file.size)} and the limit is ${megabytes(limit)}. ${fix}`);
}

async function upload(chat: Chat, file: File): Promise<Attachment> {
  await connected(chat);
  checkSize(file, chat.state.limits.peek().upload_bytes, "Put it in the notebook's folder and name it with #.");
  const data = await base64(file).catch(() => {
    throw new Error(`${file.name} cannot be read. If it is a folder, attach the files in it.`);
  });
  return chat.request("upload", { name: file.name, data });
}

async function image(file: File): Promise<Attachment> {
  checkSize(file, SOURCE_IMAGE_BYTES, "Save a smaller copy.");
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} cannot be read as an image. Save it again as PNG or JPEG.`);
  });
  const scale = Math.min(1, IMAGE_SIDE / Math.max(bitmap.width, bitmap.height));
  const [width = 1, height = 1] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.round(side * scale)));
  // The type comes from the file's name, and providers refuse an image that is not what it claims to be.
  const isPng = (await file.slice(1, 4).text()) === "PNG";
  const blob =
    isPng && scale === 1 && file.size <= IMAGE_BYTES
      ? file.slice(0, file.size, "image/png")
      : await redraw(bitmap, width, height, file.type !== "image/jpeg");
  bitmap.close();
  return {
    type: "attachment",
    kind: "image",
    label: file.name,
    summary: `${width} × ${height}`,
    text: "",
    needs: null,
    upload: null,
    left_out: false,
    cell_id: null,
    pointer: false,
    image: { type: "image", mime: blob.type, data: await base64(blob) },
  };
}

async function redraw(bitmap: ImageBitmap, width: number, height: number, lossless: boolean): Promise<Blob> {
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  const png = lossless && (await canvas.convertToBlob());
  if (png && png.size <= IMAGE_BYTES) return png;
  // JPEG would turn what is transparent black.
  context.globalCompositeOperation = "destination-over";
  context.fillStyle = "#fff";
  context.fillRect(0, 0, width, height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}

function base64(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(",")[1] ?? "");
    reader.onerror = reject;
    reader.readAsDataURL(blob);
  });
}
