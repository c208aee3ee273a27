import { el } from "../dom.js";
import { formatSize } from "../format.js";
import { state } from "../pages/states.js";
import { nameOf } from "../uri.js";

/**
 * An SVG in an `<img>` runs no script and loads nothing. If opened in a tab, a `data:` URL has no
 * origin, whereas a `blob:` URL would have this page's origin.
 * @param {Item} item
 */
export const imageSource = ({ mimeType, blob, text = "" }) =>
  blob === undefined
    ? `data:image/svg+xml,${encodeURIComponent(text.toWellFormed())}`
    : `data:${mimeType};base64,${blob}`;

/** @param {Item} item */
export function renderImage(item) {
  const caption = el("figcaption");
  const image = el("img", {
    src: imageSource(item),
    alt: nameOf(item.uri),
    load: () => caption.append(`${image.naturalWidth} × ${image.naturalHeight}`),
    error() {
      image.remove();
      caption.append("This browser cannot show the image. It may be damaged, or of a rare type.");
    },
  });
  return el("figure", {}, image, caption);
}

/** @param {Item} item @param {Context} context */
export function renderBlob(item, { signal }) {
  if (item.mimeType.startsWith("image/")) return renderImage(item);
  const binary = atob(item.blob ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  // A `blob:` URL has this page's origin, so never give it a type that a tab would run as a page.
  const player = /** @type {"audio" | "video" | undefined} */ (
    /^(audio|video)\/[\w.-]+$/.exec(item.mimeType)?.[1]
  );
  const url = URL.createObjectURL(
    new Blob([bytes], { type: player ? item.mimeType : "application/octet-stream" }),
  );
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));

  const download = el(
    "a",
    { href: url, download: nameOf(item.uri) },
    `Download ${formatSize(bytes.length)}`,
  );
  if (!player) {
    const advice = "A host gets it in base64, which most models cannot read.";
    return state("This is binary content", el("p", {}, advice), download);
  }
  const caption = el("figcaption", {}, download);
  const error = () => caption.prepend("This browser cannot play it. ");
  return el("figure", {}, el(player, { src: url, controls: true, error }), caption);
}
