// Open a video file in a `<video>` element, or explain why the browser cannot play it.

/** @import { PlayerSource } from "./player_source.js" */

import { waitForEvent } from "./dom.js";

const FIRST_FRAME_TIMEOUT_MS = 1500;
const WIDELY_SUPPORTED_FORMAT =
  /^((H\.264|VP8|VP9|AV1) in (MP4|M4V|MOV|WebM|Matroska|MKV)|MP3|FLAC|PCM in WAV|AAC in MP4)$/;

/**
 * Load `url`, a file of `source`. Return `video.currentTime` at time 0 of the description, or null if aborted.
 * @param {HTMLVideoElement} video
 * @param {PlayerSource} source
 * @param {string} url
 * @param {AbortSignal} signal
 */
export async function openVideoFile(video, source, url, signal) {
  const isLocalCopy = url === source.localCopyUrl;
  // Browsers disagree on where a file starts, but each reports the time at which it presents the first frame.
  /** @type {Promise<number>} */
  const firstFramePromise = new Promise((resolve) => {
    video.requestVideoFrameCallback?.((_, frame) => resolve(frame.mediaTime));
  });
  video.src = url;
  await waitForEvent(video, "loadedmetadata", "error");
  if (signal.aborted) return null;
  if (video.error || !(video.videoWidth || source.audio_only)) {
    throw new Error(
      isLocalCopy
        ? `This browser cannot play that copy. ${source.audio_only ? "AAC" : "H.264"} in MP4 plays everywhere.`
        : explainLoadError(source, url, video.error),
    );
  }
  if (source.audio_only) return video.currentTime;
  const timestampMessage = `This browser cannot follow the timestamps of ${source.name}.`;
  const initialSeconds = video.currentTime;
  if (initialSeconds && initialSeconds >= video.duration) throw new Error(timestampMessage);
  /** @type {Promise<undefined>} */
  const timeoutPromise = new Promise((resolve) => setTimeout(resolve, FIRST_FRAME_TIMEOUT_MS));
  const firstFrameSeconds = await Promise.race([firstFramePromise, timeoutPromise]);
  if (firstFrameSeconds === undefined) return initialSeconds;
  if (firstFrameSeconds - initialSeconds >= video.duration) throw new Error(timestampMessage);
  return firstFrameSeconds - (isLocalCopy ? source.start : source.first_picture);
}

/**
 * Return a message that says whether the file is missing or has an unsupported format.
 *
 * Both have the same error code. Chromium's message distinguishes them; other browsers are judged by the format.
 * @param {PlayerSource} source
 * @param {string} url
 * @param {MediaError | null} error
 */
function explainLoadError(source, url, error) {
  const isMissing =
    error?.code === MediaError.MEDIA_ERR_SRC_NOT_SUPPORTED &&
    !/demux|decod/i.test(error.message) &&
    (WIDELY_SUPPORTED_FORMAT.test(source.format) || /Format error/.test(error.message));
  return isMissing
    ? `${source.name} has moved: this page looks for it at ${decodeURI(url)}. Put it back, or write the page again.`
    : `This browser cannot play ${source.format || source.name}. \`mp7gen serve\` plays any format.`;
}
