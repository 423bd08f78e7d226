// Binary search over start times.

/**
 * Return the index of the last of `sortedValues` that is at most `limit`, or 0 if there is none.
 * @param {number[]} sortedValues
 * @param {number} limit
 */
export function findLastIndexAtMost(sortedValues, limit) {
  let low = 0;
  let high = sortedValues.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (sortedValues[middle] <= limit) low = middle;
    else high = middle - 1;
  }
  return low;
}
