// What the timeline shows, which is kept in the address, and the data loaded for it.
import * as address from "sonde/core/address.js";
import {clamp, confined, wholeRun} from "sonde/core/numbers.js";
import {ALL_LAYERS, matchingLabels} from "sonde/core/vocabulary.js";
import {Lanes} from "sonde/timeline/lanes.js";

/** @type {Record<string, number>} */
const LANE_HEIGHTS = {tall: 26, thin: 14};
const TRACK_HEIGHT = 19, OPEN_AT_FIRST_MAX = 4;

/** The processes that a text such as "0-3, 8" names; all if it names none.
 * @param {Outline} outline @param {string} text */
function chosenProcesses(outline, text) {
  const ranges = [...text.matchAll(/(\d+)(?:\s*-\s*(\d+))?/g)]
    .map(([, first, last]) => [Number(first), Number(last ?? first)]);
  return outline.processes.flatMap(({owner}, index) => {
    const number = outline.ranks ? owner : index;
    return !ranges.length || ranges.some(([a, b]) => a <= number && number <= b) ? [index] : [];
  });
}

/** @param {Outline} outline @returns {Place | null} */
function selectionInAddress({processes, labels}) {
  const [process, label, start, end] = address.numbers("call");
  return processes[process] && labels[label] && end >= start ? {process, label, start, end} : null;
}

/** @param {Place} place */
export function placeText({process, label, start, end}) {
  return [process, label, start, end].join();
}

export class Model {
  /** @param {Outline} outline */
  constructor(outline) {
    const ranks = outline.processes.flatMap(({rank}, index) =>
      rank >= 0 || !outline.ranks ? [index] : []);
    const few = outline.calls > 0 && ranks.length <= OPEN_AT_FIRST_MAX;

    this.outline = outline;
    this.time = confined(address.interval("time") ?? wholeRun(outline), wholeRun(outline));
    this.layers = (address.numbers("layers")[0] ?? ALL_LAYERS) & ALL_LAYERS;
    this.ranks = address.setting("ranks");
    this.height = address.setting("height") || "auto";
    this.arrows = address.setting("arrows") !== "off";
    this.open = new Set(address.setting("open") ? address.numbers("open") : few ? ranks : []);
    this.selection = selectionInAddress(outline);
    this.search = "";
    /** Whether each label matches the search; null if there is nothing to highlight.
     * @type {boolean[] | null} */
    this.matches = null;
    this.setSearch(address.setting("search"));
    /** To fit more lanes than there are pixels, only one in so many is shown. */
    this.oneIn = 1;
    this.lanes = this.layOut(0);

    /** @type {Map<number, Sketch>} */
    this.sketches = new Map();
    /** @type {Wait[]} */
    this.waits = [];
    /** @type {Messages} */
    this.messages = {tooMany: 0, list: []};
  }

  /** @param {string} text */
  setSearch(text) {
    const matches = matchingLabels(this.outline.labels, text);
    this.search = text;
    this.matches = text && matches.includes(true) ? matches : null;
  }

  /** With a layer hidden, or a search, what lies inside a call shows through. */
  showsInner() {
    return this.layers !== ALL_LAYERS || this.matches !== null;
  }

  /** @param {number} room the height on the screen */
  layOut(room) {
    const chosen = chosenProcesses(this.outline, this.ranks);
    const oneIn = this.oneIn =
      this.height === "fit" && room > 0 ? Math.ceil(chosen.length / room) : 1;
    const processes = chosen.filter((process, i) =>
      i % oneIn === 0 || this.open.has(process) || process === this.selection?.process);
    const fitting = Math.floor(room / Math.max(processes.length, 1));
    const height = LANE_HEIGHTS[this.height] ??
                   clamp(fitting, this.height === "fit" ? 1 : LANE_HEIGHTS.thin, 34);
    /** @param {number} trackHeight */
    const lanesWith = trackHeight => new Lanes(this.outline, {processes, height, trackHeight,
      layers: this.layers, isOpen: process => this.open.has(process), inner: this.showsInner()});
    const tight = lanesWith(TRACK_HEIGHT);
    const growth = this.height === "auto" ? room / tight.height : 1;
    return growth > 1 ? lanesWith(Math.floor(TRACK_HEIGHT * Math.min(growth, 1.5))) : tight;
  }

  /** @param {number} scroll */
  remember(scroll) {
    const whole = this.time.to - this.time.from >= wholeRun(this.outline).to;
    address.remember({
      time: whole ? null : address.intervalText(this.time),
      layers: this.layers === ALL_LAYERS ? null : this.layers,
      ranks: this.ranks,
      height: this.height === "auto" ? null : this.height,
      arrows: this.arrows ? null : "off",
      open: [...this.open].join() || "none",
      call: this.selection && placeText(this.selection),
      search: this.search,
      scroll: Math.round(scroll) || null,
    });
  }
}
