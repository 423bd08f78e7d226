// Draw an audio recording's waveform in a track of the timeline.

/**
 * @typedef {object} WaveformData
 * @property {number} hop_seconds The time between two peaks. The first is at time 0.
 * @property {string} peaks In Base64, one byte each. 255 is the full height.
 */

/** @type {WeakMap<WaveformData, Uint8Array>} */
const decodedPeaksCache = new WeakMap();

/**
 * Fill `rect` with one bar per pixel column, in the current fill style of `context`.
 * @param {CanvasRenderingContext2D} context
 * @param {WaveformData} waveform
 * @param {DOMRect} rect
 * @param {{ startSeconds: number, pixelsPerSecond: number }} viewport
 */
export function drawWaveform(context, waveform, { width, top, height }, { startSeconds, pixelsPerSecond }) {
  const peaks = decodedPeaksCache.get(waveform) ?? Uint8Array.from(atob(waveform.peaks), (text) => text.charCodeAt(0));
  decodedPeaksCache.set(waveform, peaks);
  const getPeakIndex = (/** @type {number} */ x) =>
    Math.floor((startSeconds + x / pixelsPerSecond) / waveform.hop_seconds);
  for (let x = 0; x < width; x++) {
    const firstIndex = getPeakIndex(x);
    const columnPeaks = peaks.subarray(firstIndex, Math.max(getPeakIndex(x + 1), firstIndex + 1));
    if (!columnPeaks.length) return;
    const barHeight = Math.max((Math.max(...columnPeaks) / 255) * height, 1);
    context.fillRect(x, top + (height - barHeight) / 2, 1, barHeight);
  }
}
