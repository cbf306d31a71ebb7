// Finds spans in a row.
import {bisect} from "sonde/core/numbers.js";

/** The indexes from which, and below which, spans may overlap an interval.
 * @param {Spans} spans @param {Interval} interval */
export function rangeIn({length, start}, {from, to}) {
  // Merged calls start with their bin, which can be inside the long call before them.
  const OVERHANG = 2;
  return [Math.max(bisect(length, i => start[i] >= from) - OVERHANG, 0),
    bisect(length, i => start[i] > to)];
}

/** @param {number} process @param {Spans} spans @param {number} i @returns {Span} */
export function spanAt(process, spans, i) {
  return {process, label: spans.label[i], start: spans.start[i], end: spans.end[i],
    count: spans.count[i], percent: spans.percent[i], unfinished: Boolean(spans.unfinished[i])};
}

/** The span of some rows that is nearest to a time, within `slack`. Later rows win a tie.
 * @param {number} process @param {Sketch | undefined} sketch @param {number[]} rows
 * @param {number} time @param {number} slack */
export function nearestSpan(process, sketch, rows, time, slack) {
  let nearest = null, least = slack;
  for (const row of rows) {
    const spans = sketch?.get(row);
    if (!spans) continue;
    const [first, end] = rangeIn(spans, {from: time - slack, to: time + slack});
    for (let i = first; i < end; i++) {
      const distance = Math.max(spans.start[i] - time, time - spans.end[i], 0);
      if (distance > least) continue;
      least = distance;
      nearest = spanAt(process, spans, i);
    }
  }
  return nearest;
}

/** @param {Sketch | undefined} sketch @param {number[]} rows @param {Place} place */
export function findPlace(sketch, rows, place) {
  for (const row of rows) {
    const spans = sketch?.get(row);
    if (!spans) continue;
    const [first, end] = rangeIn(spans, {from: place.start, to: place.start});
    for (let i = first; i < end; i++) {
      if (spans.start[i] === place.start && spans.label[i] === place.label)
        return spanAt(place.process, spans, i);
    }
  }
  return null;
}
