// Let the user choose a file to play in place of a video that is offline, or that the browser cannot play.

/** @import { Player } from "./player.js" */
/** @import { PlayerSource } from "./player_source.js" */

import { addAppEventListener } from "./app_events.js";
import { createElement, queryElement, queryElementAs, queryElementsAs, waitForEvent } from "./dom.js";
import { SEEK_EPSILON_SECONDS } from "./player_source.js";

const MAX_DURATION_DIFFERENCE_SECONDS = 1;
const MAX_COMPARED_THUMBNAILS = 5;
// The mean absolute RGB difference over the grid. On the samples, a placeholder is within 8 of its own frame, and a
// frame of another video differs by at least 31.
const MAX_COLOUR_DIFFERENCE = 22;
const GRID_SIZE = 4;
const CELL_SIZE_PIXELS = 8;

/**
 * Handle the file input in the error panel of `player`. A file that does not match the video needs confirmation.
 * @param {Player} player
 * @param {PlayerSource[]} sources All the sources of the page.
 */
export function enableLocalCopyPicker(player, sources) {
  const fileInput = queryElementAs(HTMLInputElement, "input", player.errorPanel);
  const playAnywayButton = queryElement("button", player.errorPanel);
  /** @type {PlayerSource | null} */
  let mismatchedSource = null;

  fileInput.addEventListener("change", async () => {
    const { source } = player;
    const file = fileInput.files?.[0];
    if (!source || !file) return;
    const url = URL.createObjectURL(file);
    fileInput.value = ""; // Otherwise choosing the same file for another video would not fire `change`.
    const acceptCopy = () => {
      source.localCopyUrl = url;
      playAnywayButton.hidden = true;
      if (player.source === source) player.loadSource(source);
    };
    playAnywayButton.onclick = acceptCopy;
    const mismatch = await findMismatch(url, source, sources.indexOf(source));
    if (!mismatch) {
      acceptCopy();
    } else if (player.source === source) {
      player.showError(`${file.name} does not seem to be ${source.name}: ${mismatch}.`);
      playAnywayButton.hidden = false;
      mismatchedSource = source;
    }
  });
  addAppEventListener("timechange", () => {
    if (!mismatchedSource || player.source === mismatchedSource) return;
    playAnywayButton.hidden = true;
    mismatchedSource = null;
  });
}

/**
 * Compare the duration and frames of the file at `url` with `source`. Return how they differ, or null.
 * @param {string} url
 * @param {PlayerSource} source
 * @param {number} sourceIndex
 */
async function findMismatch(url, source, sourceIndex) {
  const video = createElement("video", { src: url, muted: true, preload: "auto" });
  await waitForEvent(video, "loadeddata", "error");
  if (video.error || !(video.videoWidth || source.audio_only)) return null; // The player reports that it cannot play the file.
  const offsetSeconds = video.currentTime;
  const expectedSeconds = source.end - source.start;
  // Some browsers include the offset in the duration.
  const isDurationWrong = [video.duration, video.duration - offsetSeconds].every(
    (seconds) => Math.abs(seconds - expectedSeconds) > MAX_DURATION_DIFFERENCE_SECONDS,
  );
  if (Number.isFinite(video.duration) && isDurationWrong) {
    return `it lasts ${video.duration.toFixed(1)} s, not ${expectedSeconds.toFixed(1)} s`;
  }
  if (source.audio_only) return null;
  const thumbnails = queryElementsAs(HTMLImageElement, `main [data-source-index="${sourceIndex}"] img[data-seconds]`);
  const stride = Math.ceil(thumbnails.length / MAX_COMPARED_THUMBNAILS);
  const sampledThumbnails = thumbnails.filter((_, index) => index % stride === 0);
  let mismatchCount = 0;
  for (const { src, dataset } of sampledThumbnails) {
    const image = createElement("img", { src });
    video.currentTime = offsetSeconds + Number(dataset.seconds) - source.start + SEEK_EPSILON_SECONDS;
    await Promise.allSettled([image.decode(), waitForEvent(video, "seeked", "error")]);
    if (image.naturalWidth && computeColourDifference(image, video) > MAX_COLOUR_DIFFERENCE) mismatchCount += 1;
  }
  return mismatchCount > sampledThumbnails.length / 2 ? "its pictures are other ones" : null;
}

/**
 * @param {CanvasImageSource} firstImage
 * @param {CanvasImageSource} secondImage
 */
function computeColourDifference(firstImage, secondImage) {
  const firstMeans = computeCellMeans(firstImage);
  const secondMeans = computeCellMeans(secondImage);
  return firstMeans.reduce((sum, mean, index) => sum + Math.abs(mean - secondMeans[index]), 0) / firstMeans.length;
}

/**
 * Return the mean red, green and blue of each grid cell of `image`.
 * @param {CanvasImageSource} image
 */
function computeCellMeans(image) {
  const size = GRID_SIZE * CELL_SIZE_PIXELS;
  const canvas = createElement("canvas", { width: size, height: size });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.drawImage(image, 0, 0, size, size);
  const rgba = context.getImageData(0, 0, size, size).data;
  const means = new Float64Array(GRID_SIZE * GRID_SIZE * 3);
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) {
      const cellIndex = Math.floor(y / CELL_SIZE_PIXELS) * GRID_SIZE + Math.floor(x / CELL_SIZE_PIXELS);
      for (let channel = 0; channel < 3; channel++) {
        means[cellIndex * 3 + channel] += rgba[(y * size + x) * 4 + channel] / CELL_SIZE_PIXELS ** 2;
      }
    }
  }
  return means;
}
