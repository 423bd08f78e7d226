// The data that a player has about one video, and the conversion of its times to frames and timecodes.

/**
 * `PlayerSource` in player_source.py. The HTTP API returns it too, so its keys cannot be renamed.
 * @typedef {object} PlayerSource
 * @property {string} name
 * @property {number} start In seconds.
 * @property {number} end In seconds. At most `start` if the duration is unknown.
 * @property {number} rate In frames per second.
 * @property {[number, number][]} timecodes The start in seconds and first frame number of each timecode run.
 * @property {boolean} drop_frame
 * @property {string | null} address The URL of a video file.
 * @property {number} first_picture The time of that file's first frame, in seconds.
 * @property {string} format The codec and container of that file, for display.
 * @property {string | null} pieces The URL of the server's viewing copy.
 * @property {string | null} problem The message to show if there is no URL.
 * @property {boolean} audio_only The player shows the current card's waveform instead of frames.
 * @property {boolean} constant_rate Whether frames are known to start at multiples of 1 / `rate` after `start`.
 * @property {string} [audioTrackId] Set in the browser: the audio track to play instead of the main mix.
 * @property {string} [localCopyUrl] Set in the browser: the object URL of a file that the user chose instead.
 */

// Browsers round times, so a seek to the exact start of a frame may show the previous frame.
export const SEEK_EPSILON_SECONDS = 0.002;

/**
 * Return the start time of the frame that is displayed at `seconds`.
 * @param {PlayerSource} source
 * @param {number} seconds
 */
export function getFrameStart(source, seconds) {
  const frameIndex = Math.floor((seconds + SEEK_EPSILON_SECONDS - source.start) * source.rate);
  return source.start + frameIndex / source.rate;
}

/** @param {PlayerSource} source */
export function getLastFrameStart(source) {
  return Math.max(source.start, source.end - 1 / source.rate);
}

/**
 * Return the source timecode at `seconds`, or the clock time if there is none, as `format_video_time` in cards.py does.
 * @param {PlayerSource} source
 * @param {number} seconds
 */
export function formatTimecode(source, seconds) {
  if (!source.timecodes.length) {
    const milliseconds = Math.round(seconds * 1000);
    return `${formatWholeSeconds(milliseconds / 1000)}.${String(milliseconds % 1000).padStart(3, "0")}`;
  }
  const [runStart, firstFrameNumber] =
    source.timecodes.findLast(([start]) => start <= seconds + SEEK_EPSILON_SECONDS) ?? source.timecodes[0];
  const nominalRate = Math.max(Math.round(source.rate), 1);
  // Drop-frame timecode skips this many labels at each minute, except every tenth minute.
  const droppedPerMinute = source.drop_frame ? nominalRate / 15 : 0;
  const framesPerMinute = nominalRate * 60 - droppedPerMinute;
  const framesPerTenMinutes = framesPerMinute * 10 + droppedPerMinute;
  const framesPerDay = framesPerTenMinutes * 144;
  const frameNumber = (firstFrameNumber + Math.round((seconds - runStart) * source.rate)) % framesPerDay;
  const droppingMinuteCount =
    9 * Math.floor(frameNumber / framesPerTenMinutes) +
    Math.floor(Math.max((frameNumber % framesPerTenMinutes) - droppedPerMinute, 0) / framesPerMinute);
  const labelNumber = frameNumber + droppedPerMinute * droppingMinuteCount;
  const separator = droppedPerMinute ? ";" : ":";
  return formatWholeSeconds(labelNumber / nominalRate) + separator + formatTwoDigits(labelNumber % nominalRate);
}

/**
 * Return `seconds`, rounded down, as "HH:MM:SS".
 * @param {number} seconds
 */
function formatWholeSeconds(seconds) {
  return [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(formatTwoDigits).join(":");
}

/** @param {number} value */
function formatTwoDigits(value) {
  return String(Math.floor(value)).padStart(2, "0");
}
