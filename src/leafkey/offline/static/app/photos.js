// Decodes photos as the browser does, upright and in sRGB.
import exifr from "../vendor/exifr/exifr.js";
import { serialiser } from "../state/jobs.js";

export const REFUSED = 422;
const [MIN_SIDE_PX, MAX_MEGAPIXELS] = [16, 70];
const UNREADABLE = "This browser cannot read it as a photo. Use a JPEG, PNG or WebP file.";
// A photo is halved for as long as that leaves this many pixels along its longer side.
const KEPT_PX = 1400;

const refusal = (message) => Object.assign(new Error(message), { status: REFUSED });

/** On white. It halves step by step, since some browsers skip pixels when they reduce by more. */
function resized(source, width, height) {
  const canvas = new OffscreenCanvas(Math.max(width, source.width >> 1), Math.max(height, source.height >> 1));
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(source, 0, 0, canvas.width, canvas.height);
  return canvas.width === width && canvas.height === height ? canvas : resized(canvas, width, height);
}

function reduced(source, longSide) {
  const factor = Math.min(1, longSide / Math.max(source.width, source.height));
  return resized(source, ...[source.width, source.height].map((side) => Math.max(1, Math.round(side * factor))));
}

/** An image element gives the size without decoding, which for too large a photo would end the page. */
async function checkSize(file) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(file) });
  await new Promise((resolve) => (image.onload = image.onerror = resolve));
  URL.revokeObjectURL(image.src);
  const { naturalWidth: width, naturalHeight: height } = image;
  if (!width) throw refusal(UNREADABLE);
  if (Math.min(width, height) < MIN_SIDE_PX) throw refusal(`The image is under ${MIN_SIDE_PX} pixels across. Use a larger one.`);
  if (width * height > MAX_MEGAPIXELS * 1e6) throw refusal(`The image has more than ${MAX_MEGAPIXELS} megapixels. Set the camera to fewer.`);
}

async function decoded(file) {
  await checkSize(file);
  const bitmap = await createImageBitmap(file).catch(() => Promise.reject(refusal(UNREADABLE)));
  const size = [bitmap.width, bitmap.height];
  const halvings = Math.max(0, Math.floor(Math.log2(Math.max(...size) / KEPT_PX)));
  const canvas = reduced(bitmap, Math.max(...size) >> halvings);
  bitmap.close();
  return { file, size, canvas };
}

let latest;

/** Photos are decoded one at a time, and only the latest is kept, which bounds memory. */
const opened = serialiser()(async (file) => (latest?.file === file ? latest : (latest = await decoded(file))));

function rgbOf(canvas) {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const rgb = new Uint8Array((data.length / 4) * 3);
  for (let from = 0, to = 0; from < data.length; from++) if (from % 4 < 3) rgb[to++] = data[from];
  return rgb;
}

async function captureInfo(file) {
  const { DateTimeOriginal: taken, latitude, longitude } = (await exifr.parse(file, { reviveValues: false }).catch(() => {})) ?? {};
  const when = String(taken).replace(/^(\d{4}):(\d\d):(\d\d) (\d\d:\d\d:\d\d)$/, "$1-$2-$3T$4");
  // Phones with no fix write zeros.
  const isPlaced = Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 && (latitude || longitude);
  return {
    when: when !== taken && Number.isFinite(Date.parse(when)) ? when : null,
    position: isPlaced ? [latitude, longitude].map((degrees) => Number(degrees.toFixed(6))) : null,
  };
}

export const factsOf = async (file) => ({ size: (await opened(file)).size, ...(await captureInfo(file)) });

export const pictureOf = async (file, px) => reduced((await opened(file)).canvas, px).convertToBlob({ type: "image/jpeg", quality: 0.88 });

/** The `view` that the networks see, and a square `thumbnail` by which copies are known. */
export async function pixelsOf(file, viewPx, thumbnailPx) {
  const view = reduced((await opened(file)).canvas, viewPx);
  return { view: { rgb: rgbOf(view), width: view.width, height: view.height }, thumbnail: rgbOf(resized(view, thumbnailPx, thumbnailPx)) };
}
