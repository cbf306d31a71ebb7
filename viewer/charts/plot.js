// A chart with two axes and a tooltip, and the sorts of it that several pages use.
import {frameWithin} from "sonde/charts/axes.js";
import {Surface, clipped, contains, fitted} from "sonde/charts/surface.js";
import {addTooltip} from "sonde/charts/tooltip.js";
import {element} from "sonde/core/dom.js";
import {largest} from "sonde/core/numbers.js";
import {RAMP, inkOn, ramp, theme} from "sonde/core/palette.js";

/** @typedef {import("sonde/charts/axes.js").Frame} Frame */
/** @typedef {import("sonde/charts/tooltip.js").Tip} Tip */
/**
 * @typedef {object} Design
 * @property {string} description
 * @property {number} height
 * @property {() => [Axis, Axis]} axes
 * @property {(pen: Pen, frame: Frame) => void} paint
 * @property {(values: Point, frame: Frame) => Tip | null} describe
 * @property {(values: Point) => void} [click]
 * @property {(pen: Pen, frame: Frame) => void} [labelX] in place of the ticks
 */

export class Plot {
  /** @param {Design} design */
  constructor(design) {
    /** @type {Frame | null} */
    this.frame = null;
    this.surface = new Surface(design.description, (pen, size) => {
      const frame = this.frame = frameWithin(pen, size, ...design.axes());
      frame.drawYTicks(pen);
      if (design.labelX) design.labelX(pen, frame);
      else frame.drawXTicks(pen, frame.box.top + frame.box.height + 13);
      frame.drawTitles(pen);
      clipped(pen, frame.box, () => design.paint(pen, frame));
    });
    const canvas = this.canvas = this.surface.canvas;
    canvas.style.height = `${design.height}px`;
    canvas.classList.toggle("clickable", Boolean(design.click));
    addTooltip(canvas, point => {
      const values = this.valuesAt(point);
      return values && this.frame && design.describe(values, this.frame);
    });
    canvas.onclick = event => {
      const values = this.valuesAt({x: event.offsetX, y: event.offsetY});
      if (values) design.click?.(values);
    };
  }

  /** Null outside the axes.
   * @param {Point} point */
  valuesAt(point) {
    return this.frame && contains(this.frame.box, point) ? this.frame.valuesAt(point) : null;
  }
}

/** Which of `count` equal parts of an axis holds a value.
 * @param {Interval} axis @param {number} count @param {number} value */
function partAt({from, to}, count, value) {
  return Math.min(Math.floor((value - from) / (to - from) * count), count - 1);
}

/** The pixels of a part, which are at least one.
 * @param {number} start @param {number} length @param {number} count @param {number} index */
function partPixels(start, length, count, index) {
  const [near, far] = [index, index + 1].map(edge => Math.floor(start + length * edge / count));
  return [near, Math.max(far - near, 1)];
}

/**
 * Series stacked on each other, in equal columns.
 * @param {{description: string, x: Axis, y: Omit<Axis, "from" | "to"> & {to?: number},
 *   series: {name: string, color: string, values: number[]}[], title: (column: number) => string,
 *   text: (value: number) => string, click?: (column: number) => void,
 *   labelX?: Design["labelX"]}} chart
 */
export function stackedChart({description, x, y, series, title, text, click, labelX}) {
  const columns = series[0].values.length;
  const totals = series[0].values.map((_, i) => series.reduce((t, {values}) => t + values[i], 0));
  return new Plot({
    description, height: 190, labelX,
    axes: () => [x, {from: 0, to: Math.max(largest(totals) * 1.05, 1), ...y}],
    paint(pen, frame) {
      for (let column = 0; column < columns; column++) {
        const [left, width] = partPixels(frame.box.left, frame.box.width, columns, column);
        const gap = width > 8 ? Math.ceil(width / 12) : 0;
        let below = 0;
        for (const {color, values} of series.filter(each => each.values[column] > 0)) {
          const bottom = frame.y(below), top = frame.y(below += values[column]);
          const height = Math.max(bottom - top, 1);
          pen.fillStyle = color;
          pen.fillRect(left + gap, bottom - height, width - 2 * gap, height);
        }
      }
    },
    describe(values) {
      const column = partAt(x, columns, values.x);
      return {title: title(column), facts: series.map(each =>
        [each.name, each.values[column] > 0 && text(each.values[column])])};
    },
    click: click && (values => click(partAt(x, columns, values.x))),
  }).canvas;
}

/** The ends of a colour scale, far enough apart that small differences do not look large.
 * @param {Float64Array} values */
function scaleOf(values) {
  const NARROWEST_RATIO = 8, most = largest(values);
  const least = values.reduce((low, value) => value > 0 ? Math.min(low, value) : low, most);
  const widening = least < most ? Math.sqrt(Math.max(NARROWEST_RATIO * least / most, 1)) : 1;
  return [Math.max(least / widening, Math.min(least, 1)), most * widening];
}

/**
 * Cells coloured by value, with their scale. Empty cells stay blank.
 * @param {{description: string, height: number, x: Axis, y: Axis, columns: number,
 *   values: Float64Array, text: (value: number) => string,
 *   describe: (row: number, column: number) => Tip,
 *   click?: (row: number, column: number) => void}} chart `values` are by row, then column
 */
export function heatChart({description, height, x, y, columns, values, text, describe, click}) {
  const rows = values.length / columns, [least, most] = scaleOf(values);
  const range = Math.log(most / least);
  /** @param {Point} point @returns {[number, number]} */
  const cellAt = point => [partAt(y, rows, point.y), partAt(x, columns, point.x)];
  const plot = new Plot({
    description, height, axes: () => [x, y],
    paint(pen, {box}) {
      // Where rows share a pixel, the largest value shows.
      const bands = Math.min(rows, box.height), peaks = new Float64Array(bands * columns);
      values.forEach((value, i) => {
        const at = Math.floor(Math.floor(i / columns) * bands / rows) * columns + i % columns;
        peaks[at] = Math.max(peaks[at], value);
      });
      pen.fillStyle = theme().lane;
      pen.fillRect(box.left, box.top, box.width, box.height);
      peaks.forEach((value, i) => {
        if (!value) return;
        const [left, wide] = partPixels(box.left, box.width, columns, i % columns);
        const [top, high] = partPixels(box.top, box.height, bands, Math.floor(i / columns));
        const fraction = range ? Math.log(value / least) / range : 0.5;
        pen.fillStyle = ramp(fraction);
        pen.fillRect(left, top, wide - Number(wide > 12), high - Number(high > 12));
        if (wide < 60 || high < 20) return;
        pen.fillStyle = inkOn(RAMP[Math.round(fraction * (RAMP.length - 1))]);
        pen.textAlign = "center";
        pen.fillText(fitted(pen, text(value), wide - 4), left + wide / 2, top + high / 2);
      });
    },
    describe: point => describe(...cellAt(point)),
    click: click && (point => click(...cellAt(point))),
  });
  const scale = range ? rampLegend(text(least), `${text(most)} (logarithmic)`)
                      : element("p", "ramp", `Every coloured cell: ${text(most)}`);
  return element("div", {}, scale, plot.canvas);
}

/** @param {string} low @param {string} high */
export function rampLegend(low, high) {
  const bar = element("span");
  bar.style.background = `linear-gradient(to right, ${RAMP})`;
  return element("p", "ramp", low, bar, high);
}
