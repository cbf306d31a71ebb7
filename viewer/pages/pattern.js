// A file's accesses as offset against time: a chart for each layer, all on the same axes.
import {timeAxis} from "sonde/charts/axes.js";
import {addGestures, addKeys, wheelFactor} from "sonde/charts/gestures.js";
import {Plot, rampLegend} from "sonde/charts/plot.js";
import * as address from "sonde/core/address.js";
import {button, element, fill, legend} from "sonde/core/dom.js";
import * as format from "sonde/core/format.js";
import {confined, largest, panned, wholeRun, zoomed} from "sonde/core/numbers.js";
import {RANK_COLORS, ramp} from "sonde/core/palette.js";
import {LAYERS} from "sonde/core/vocabulary.js";
import {refresher} from "sonde/data/refresher.js";
import {around} from "sonde/timeline/timeline.js";

/** @typedef {import("sonde/charts/axes.js").Frame} Frame */
/** @typedef {{layer: string, accesses: Accesses}} Sheet */

/** @type {Record<string, string>} */
const MEANINGS = {
  "mpi-io": "what was asked of MPI",
  "stdio": "what went into streams",
  "posix": "what reached the file system",
};
const ALL_OFFSETS = {from: 0, to: Number.MAX_SAFE_INTEGER};
const SMALLEST_MARK = 2, NARROWEST_MARK = 4;

/** @param {Frame} frame @param {Access} access @returns {Box} */
function boxOf(frame, {start, end, offset, limit}) {
  const {box} = frame, MARGIN = 4;
  const left = Math.max(frame.x(start), box.left - MARGIN);
  const right = Math.min(frame.x(end), box.left + box.width + MARGIN);
  const top = Math.max(frame.y(limit), box.top - MARGIN);
  const bottom = Math.min(frame.y(offset), box.top + box.height + MARGIN);
  const height = Math.max(bottom - top, SMALLEST_MARK);
  return {left, top: bottom - height, width: Math.max(right - left, NARROWEST_MARK), height};
}

/** @param {Pen} pen @param {Box} box @param {boolean} writes @param {number} opacity */
function paintPiece(pen, {left, top, width, height}, writes, opacity) {
  const hollow = !writes && Math.min(width, height) > 4;
  pen.globalAlpha = opacity * (hollow ? 0.2 : 0.85);
  pen.fillRect(left, top, width, height);
  pen.globalAlpha = opacity;
  if (hollow) pen.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);
}

/** @param {Pen} pen @param {Frame} frame @param {Access} access */
function paintAccess(pen, frame, access) {
  const {offset, length, count, stride, writes} = access, {from, to} = frame.yAxis;
  if (count === 1 || stride / (to - from) * frame.box.height < 2 * SMALLEST_MARK) {
    paintPiece(pen, boxOf(frame, access), writes, access.hasGaps || length < stride ? 0.45 : 1);
    return;
  }
  const first = Math.max(Math.floor((from - offset - length) / stride), 0);
  const end = Math.min(Math.ceil((to - offset) / stride), count, first + frame.box.height);
  for (let piece = first; piece < end; piece++) {
    const at = offset + piece * stride;
    paintPiece(pen, boxOf(frame, {...access, offset: at, limit: at + length}), writes, 1);
  }
}

/** @param {Outline} outline @param {Access} access
 * @returns {import("sonde/charts/tooltip.js").Tip} */
function describeAccess(outline, {process, writes, offset, length, count, stride, ...access}) {
  const size = format.bytes(length);
  return {title: `${writes ? "Write" : "Read"} by ${format.processName(outline, process)}`, facts: [
    ["Offset", format.count(offset)],
    ["Size", access.hasGaps ? `scattered over ${size}` : count === 1 ? size
      : `${format.count(count)} pieces of ${size}, ${format.bytes(stride)} apart`],
    ["Start", format.moment(access.start)],
    ["Duration", format.time(access.end - access.start)],
  ]};
}

/** Distinct colours for a few processes, and a ramp for many.
 * @param {Outline} outline @param {Access[]} accesses @param {boolean} sampled */
function colouring(outline, accesses, sampled) {
  const seen = [...new Set(accesses.map(({process}) => process))].sort((a, b) => a - b);
  const name = (/** @type {number} */ process) => format.processName(outline, process);
  const last = outline.processes.length - 1, few = RANK_COLORS.length;
  if (last < few || (seen.length <= few && !sampled)) {
    /** @param {number} process */
    const colorOf = process => RANK_COLORS[last < few ? process : seen.indexOf(process)];
    return {colorOf, key: legend(seen.map(each => ({name: name(each), color: colorOf(each)})))};
  }
  return {colorOf: (/** @type {number} */ process) => ramp(process / last),
    key: rampLegend(name(0), name(last))};
}

class Pattern {
  /** @param {Context} context @param {number} file @param {Sheet[]} sheets with all offsets */
  constructor({source, outline, signal}, file, sheets) {
    const all = sheets.flatMap(({accesses}) => accesses.list);
    const first = all.reduce((least, {start}) => Math.min(least, start), Infinity);
    const busy = {from: first, to: largest(all.map(({end}) => end))};

    this.outline = outline;
    this.signal = signal;
    this.sheets = sheets;
    this.direction = address.setting("show");
    this.offsetBounds = {from: 0, to: Math.ceil(largest(all.map(({limit}) => limit)) * 1.02)};
    this.home = confined(zoomed(busy, 1.06), wholeRun(outline));
    this.time = this.home;
    this.offsets = this.offsetBounds;
    this.colouring = colouring(outline, all, sheets.some(({accesses}) => accesses.oneIn > 1));
    this.notes = sheets.map(() => element("span", "caption"));
    this.plots = sheets.map(sheet => this.plot(sheet));
    this.element = this.assemble();
    this.load = refresher(this.element, async () => {
      const loaded = await Promise.all(sheets.map(({layer}) =>
        source.accesses(file, LAYERS.indexOf(layer), this.time, this.offsets)));
      loaded.forEach((accesses, i) => Object.assign(sheets[i], {accesses}));
      this.redraw();
    });
    const time = address.interval("time"), offsets = address.interval("offsets");
    if (time && offsets) this.show(time, offsets);
    this.redraw();
    addKeys([
      [["w", "+", "="], () => this.zoom(0.5)],
      [["s", "-"], () => this.zoom(2)],
      [["a"], () => this.show(panned(this.time, -0.2), this.offsets)],
      [["d"], () => this.show(panned(this.time, 0.2), this.offsets)],
      [["0"], () => this.show(this.home, this.offsetBounds)],
    ], signal);
  }

  assemble() {
    return element("div", {},
      element("div", "spread", this.colouring.key,
        legend([{name: "Write", style: "solid"}, {name: "Read", style: "hollow"}]),
        element("span", "group last",
          button("−", "Zoom out (S)", () => this.zoom(2)),
          button("+", "Zoom in (W)", () => this.zoom(0.5)),
          button("All accesses", "0", () => this.show(this.home, this.offsetBounds)))),
      element("div", "figures", ...this.sheets.map(({layer}, i) => element("figure", {},
        element("figcaption", {}, layer, this.notes[i]), this.plots[i].canvas))));
  }

  redraw() {
    this.sheets.forEach(({layer, accesses: {oneIn}}, i) => {
      fill(this.notes[i], MEANINGS[layer],
        oneIn > 1 && `; a sample of 1 in ${format.count(oneIn)}`);
      this.plots[i].surface.redraw();
    });
  }

  /** @param {Interval} time @param {Interval} offsets */
  show(time, offsets) {
    if (this.signal.aborted) return;
    this.time = confined(time, wholeRun(this.outline));
    this.offsets = confined(offsets, this.offsetBounds);
    address.remember(
      {time: address.intervalText(this.time), offsets: address.intervalText(this.offsets)});
    this.redraw();
    this.load();
  }

  /** @param {number} factor @param {Point} about as fractions of the axes */
  zoom(factor, about = {x: 0.5, y: 0.5}) {
    this.show(zoomed(this.time, factor, about.x), zoomed(this.offsets, factor, about.y));
  }

  /** @param {Sheet} sheet */
  shown({accesses: {list}}) {
    return this.direction ? list.filter(({writes}) => writes === (this.direction === "writes"))
                          : list;
  }

  /** @param {Sheet} sheet @param {Frame} frame @param {Point} point */
  accessAt(sheet, frame, {x, y}) {
    const SLACK = 2;
    return this.shown(sheet).filter(access => {
      const {left, top, width, height} = boxOf(frame, access);
      return x >= left - SLACK && x <= left + width + SLACK &&
             y >= top - SLACK && y <= top + height + SLACK;
    }).pop();
  }

  /** @param {Sheet} sheet */
  plot(sheet) {
    const plot = new Plot({
      description: `Accesses in ${sheet.layer}`, height: 420,
      axes: () => [timeAxis(this.time), {...this.offsets, unit: "bytes", title: "Offset"}],
      paint: (pen, frame) => {
        for (const access of this.shown(sheet)) {
          pen.fillStyle = pen.strokeStyle = this.colouring.colorOf(access.process);
          paintAccess(pen, frame, access);
        }
      },
      describe: ({x, y}, frame) => {
        const access = this.accessAt(sheet, frame, {x: frame.x(x), y: frame.y(y)});
        return access ? describeAccess(this.outline, access) : null;
      },
    });
    this.listen(plot, sheet);
    return plot;
  }

  /** @param {Plot} plot @param {Sheet} sheet */
  listen(plot, sheet) {
    const frame = () => /** @type {Frame} */ (plot.frame);
    addGestures(plot.canvas, {
      click: point => {
        const access = this.accessAt(sheet, frame(), point);
        if (!access) return;
        const {owner} = this.outline.processes[access.process];
        address.go("timeline", {time: address.intervalText(around(access)), open: access.process,
          ranks: this.outline.ranks > RANK_COLORS.length && owner >= 0 ? owner : null});
      },
      pan: ({x, y}) => this.show(panned(this.time, -x / frame().box.width),
        panned(this.offsets, y / frame().box.height)),
      enclose: (...corners) => {
        const [a, b] = corners.map(corner => frame().valuesAt(corner));
        this.show({from: Math.min(a.x, b.x), to: Math.max(a.x, b.x)},
          {from: Math.min(a.y, b.y), to: Math.max(a.y, b.y)});
      },
    });
    plot.canvas.addEventListener("wheel", event => {
      const point = {x: event.offsetX, y: event.offsetY}, {left, top, width, height} = frame().box;
      if (!plot.valuesAt(point)) return;
      event.preventDefault();
      this.zoom(wheelFactor(event), {x: (point.x - left) / width, y: 1 - (point.y - top) / height});
    }, {passive: false});
  }
}

/** Null if none of the file's accesses has an offset.
 * @param {Context} context @param {FileTotal} file */
export async function patternCharts(context, file) {
  const {source, outline} = context;
  const sheets = await Promise.all(Object.keys(MEANINGS).map(async layer => ({layer,
    accesses: await source.accesses(file.id, LAYERS.indexOf(layer), wholeRun(outline), ALL_OFFSETS),
  })));
  const used = sheets.filter(({accesses}) => accesses.list.length);
  return used.length ? new Pattern(context, file.id, used).element : null;
}
