import { Image as ImageIcon } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Image } from "../wire";

function Shown({ address, label }: { address: string; label: string }) {
  const [broken, setBroken] = useState(false);
  if (broken) return <span class="tag">{label} could not be shown</span>;
  return <img class="picture" src={address} alt={label} referrerpolicy="no-referrer" onError={() => setBroken(true)} />;
}

/** Within an `img`, even an SVG runs and fetches nothing. */
export function Picture({ image, label = "Image" }: { image: Image; label?: string }) {
  return <Shown key={image.data} address={`data:${image.mime};base64,${image.data}`} label={label} />;
}

/** Fetching an address tells its server whatever the address holds, so that waits for a click. */
export function LinkedPicture({ address, label }: { address: string; label: string }) {
  const [wanted, setWanted] = useState(false);
  if (wanted || /^data:image\//i.test(address)) return <Shown address={address} label={label || "Image"} />;
  const host = /^https?:\/\//i.test(address) && URL.canParse(address) && new URL(address).host;
  if (!host) return <span class="tag">{label || "Image"}</span>;
  return (
    <button type="button" class="button" title={address} onClick={() => setWanted(true)}>
      <ImageIcon size={14} />
      Load {label ? `“${label}”` : "image"} from {host}
    </button>
  );
}
