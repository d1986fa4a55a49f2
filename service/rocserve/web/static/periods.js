// Which columns hold times, and into which periods to cut them.

import { counted } from "./dom.js";

const SECONDS = { hour: 3600, day: 86_400, week: 604_800, month: 2_629_800 };
// Four periods make a reference, and two more leave something to compare with it.
const FEWEST_PERIODS = 6;
const MOST_PERIODS = 400;
// With fewer, an alarm on a clear fall takes many periods.
const ENOUGH_POSITIVES = 50;
// Seconds since 1970, from 2001 to 2096.
const EPOCH_RANGE = [1e9, 4e9];

/** The seconds from a column's first time to its last. NaN if it has no times. */
export function spanOf({ earliest, latest, min, max }) {
  if (earliest) return (Date.parse(latest) - Date.parse(earliest)) / 1000;
  return min >= EPOCH_RANGE[0] && max < EPOCH_RANGE[1] ? max - min : NaN;
}

const periodCount = (column, period) => Math.round(spanOf(column) / SECONDS[period]) + 1;

/** The shortest period that holds enough positives, or else the longest that fits. Undefined if the times span too few. */
export function likelyPeriod(column, positives) {
  // Monthly dates cannot fill days, nor dates hours.
  const fits = (period) => periodCount(column, period) >= FEWEST_PERIODS && periodCount(column, period) <= 2 * column.distinct;
  // Traffic has a daily cycle, so hours are the last resort.
  const fitting = Object.keys(SECONDS).filter((period) => fits(period) && !(period === "hour" && fits("day")));
  const isFull = (period) => periodCount(column, period) <= Math.min(positives / ENOUGH_POSITIVES, MOST_PERIODS);
  return fitting.find(isFull) ?? fitting.at(-1);
}

export function periodNote(column, period, rows) {
  const count = periodCount(column, period);
  return count ? `About ${counted(count, period)}, of ${counted(Math.round(rows / count), "row")} each.` : "";
}
