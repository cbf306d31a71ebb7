// The timeline page: ties its model, picture and controls together, and loads what is in view.
import {addGestures, addKeys, wheelFactor} from "sonde/charts/gestures.js";
import {Surface} from "sonde/charts/surface.js";
import {addTooltip} from "sonde/charts/tooltip.js";
import * as address from "sonde/core/address.js";
import {element, fill, setBusy} from "sonde/core/dom.js";
import * as format from "sonde/core/format.js";
import {confined, panned, shiftFor, wholeRun, zoomed} from "sonde/core/numbers.js";
import {refresher} from "sonde/data/refresher.js";
import {Panel, describeMessage, describeSpan} from "sonde/timeline/details.js";
import {Model} from "sonde/timeline/model.js";
import {GUTTER, Painter, RULER} from "sonde/timeline/painter.js";
import {toolbar} from "sonde/timeline/toolbar.js";

/** More arrows than this would hide the calls. */
const ARROWS_MAX = 1200;
const LANES_PER_REQUEST = 96, LANES_MAX = 1024, BINS_MAX = 4096;

/** A view in which a call fills the middle third.
 * @param {{start: number, end: number}} call */
export function around({start, end}) {
  const INSTANT_MARGIN = 5000, margin = end - start || INSTANT_MARGIN;
  return {from: start - margin, to: end + margin};
}

export class Timeline {
  /** @param {Context} context */
  constructor({source, outline, signal}) {
    this.source = source;
    this.signal = signal;
    this.model = new Model(outline);
    this.painter = new Painter(this.model);
    this.panel = new Panel(source, this.model, () => this.zoomToSelection());
    this.surface = new Surface("Timeline of calls by process",
      (pen, size) => this.painter.paint(pen, size, this.scroller.scrollTop), () => this.resized());
    this.spacer = element("div");
    this.scroller = element("div", "lanes", this.surface.canvas, this.spacer);
    this.status = element("span");
    this.notice = element("span", "notice");
    this.placed = false;
    this.loadSpans = refresher(this.scroller, isStale => this.fetchSpans(isStale));
    this.loadLinks = refresher(this.status, () => this.fetchLinks());
    setBusy(this.scroller, true);
    this.element = element("div", "timeline", toolbar(this), this.scroller, this.panel.element,
      element("footer", {}, this.status, this.notice));
    this.listenToMouse();
    this.listenToKeys();
    this.panel.select();
  }

  room() {
    return this.surface.size.height - RULER;
  }

  resized() {
    const [scroll] = address.numbers("scroll"), {selection} = this.model;
    this.layOut();
    if (this.placed) return;
    this.placed = true;
    if (scroll) this.scroller.scrollTop = scroll;
    else if (selection) this.reveal(selection.process);
  }

  layOut() {
    const lanes = this.model.lanes = this.model.layOut(this.room());
    this.spacer.style.height = `${Math.max(lanes.height - this.room(), 0)}px`;
    this.changed();
  }

  changed() {
    if (this.signal.aborted || !this.surface.size.width) return;
    this.model.remember(this.scroller.scrollTop);
    fill(this.notice);
    this.showStatus();
    this.surface.redraw();
    this.loadSpans();
    this.loadLinks();
  }

  lanesInView() {
    const top = this.scroller.scrollTop;
    return this.model.lanes.between(top, top + this.room());
  }

  /** @param {import("sonde/timeline/lanes.js").Lane[]} lanes @returns {TimeWindow} */
  windowOf(lanes) {
    const {time} = this.model, {width} = this.painter.frameIn(this.surface.size).box;
    return {...time, shift: shiftFor(time, Math.min(width, BINS_MAX)),
      processes: lanes.map(lane => lane.process)};
  }

  /** @param {() => boolean} isStale */
  async fetchSpans(isStale) {
    const {model} = this, lanes = this.lanesInView();
    for (let first = 0; first < lanes.length && !isStale(); first += LANES_PER_REQUEST) {
      const part = lanes.slice(first, first + LANES_PER_REQUEST);
      const inner = model.showsInner() || part.some(lane => lane.open);
      const sketches = await this.source.spans(this.windowOf(part), model.layers, inner);
      sketches.forEach((sketch, process) => model.sketches.set(process, sketch));
    }
    // Drawing after each part would take longer than loading them all.
    this.surface.redraw();
    const kept = new Set(this.lanesInView().map(lane => lane.process));
    model.sketches = new Map([...model.sketches].filter(([process]) => kept.has(process)));
    this.panel.refresh();
  }

  async fetchLinks() {
    const {model, source} = this, window = this.windowOf(this.lanesInView().slice(0, LANES_MAX));
    const none = {tooMany: 0, list: []};
    // Waits are marked from a width of a few pixels.
    [model.waits, model.messages] = await Promise.all([
      source.waits({...window, shift: window.shift + 1}),
      model.arrows ? source.messages(window, ARROWS_MAX) : none]);
    this.showStatus();
    this.panel.refresh();
    this.surface.redraw();
  }

  showStatus() {
    const {time, outline, lanes, messages, oneIn} = this.model;
    fill(this.status, [
      `${format.time(time.to - time.from)} of ${format.time(outline.duration)}`,
      `${format.count(this.lanesInView().length)} of ${format.counted(lanes.list.length, "lane")}`,
      oneIn > 1 && `only 1 process in ${format.count(oneIn)} has a lane, to fit`,
      !this.source.hasLinks() && "messages and waits are still being matched",
      messages.tooMany && `about ${format.count(messages.tooMany)} messages: zoom in for arrows`,
    ].filter(Boolean).join("  ·  "));
  }

  /** @param {Interval} time */
  show(time) {
    this.model.time = confined(time, wholeRun(this.model.outline));
    this.changed();
  }

  showAll() {
    this.show(wholeRun(this.model.outline));
  }

  /** @param {number} factor @param {number} [fraction] */
  zoom(factor, fraction) {
    this.show(zoomed(this.model.time, factor, fraction));
  }

  /** @param {number} fraction */
  pan(fraction) {
    this.show(panned(this.model.time, fraction));
  }

  zoomToSelection() {
    if (this.model.selection) this.show(around(this.model.selection));
  }

  /** @param {number} process */
  reveal(process) {
    const lane = this.model.lanes.byProcess.get(process), top = this.scroller.scrollTop;
    if (lane && (lane.top < top || lane.top + lane.height > top + this.room()))
      this.scroller.scrollTop = lane.top - Math.max(this.room() - lane.height, 0) / 2;
  }

  /** @param {Place | null} place */
  select(place) {
    this.model.selection = place;
    this.model.remember(this.scroller.scrollTop);
    this.panel.select();
    this.surface.redraw();
  }

  /** @param {boolean} backwards */
  async findNext(backwards) {
    const {model} = this, {search: text, layers, time} = model;
    if (!text) return;
    const {start, process} = model.selection ??
                             {start: backwards ? time.to + 1 : time.from - 1, process: 0};
    fill(this.notice, "Searching…");
    const found = await this.source.search({text, layers, backwards, start, process});
    if (this.signal.aborted) return;
    fill(this.notice, !found && `No ${backwards ? "earlier" : "later"} call matches.`);
    if (!found) return;
    const PLAIN_PART = 1 / 200, width = time.to - time.from;
    const inView = found.start >= time.from && found.end <= time.to;
    if (!inView || found.end - found.start < width * PLAIN_PART) this.show(around(found));
    this.select(found);
    this.reveal(found.process);
  }

  /** @param {Point} point */
  click(point) {
    const {open} = this.model, lane = this.painter.laneAt(point);
    if (point.x >= GUTTER) {
      this.select(this.painter.spanAt(point));
    } else if (lane) {
      if (!open.delete(lane.process)) open.add(lane.process);
      this.layOut();
    }
  }

  /** @param {Point} point @returns {import("sonde/charts/tooltip.js").Tip | null} */
  describe(point) {
    const {painter, model} = this, lane = painter.laneAt(point);
    this.surface.canvas.classList.toggle("clickable", Boolean(lane) && point.x < GUTTER);
    if (lane && point.x < GUTTER) {
      const {host, pid, program} = model.outline.processes[lane.process];
      return {title: format.processName(model.outline, lane.process),
        facts: [["Program", program], ["Host", host], ["Process id", String(pid)]]};
    }
    const span = painter.spanAt(point);
    if (span) return describeSpan(model, span);
    const message = painter.messageAt(point);
    return message ? describeMessage(model.outline, message) : null;
  }

  listenToMouse() {
    const {painter, scroller, surface: {canvas}} = this;
    scroller.onscroll = () => this.changed();
    canvas.ondblclick = () => this.zoomToSelection();
    addTooltip(canvas, point => this.describe(point));
    addGestures(canvas, {
      fullHeight: true,
      click: point => this.click(point),
      pan: by => {
        scroller.scrollTop -= by.y;
        this.pan(-by.x / painter.frame.box.width);
      },
      enclose: (...corners) => {
        const times = corners.map(corner => painter.frame.valuesAt(corner).x);
        this.show({from: Math.min(...times), to: Math.max(...times)});
      },
    });
    canvas.addEventListener("wheel", event => {
      const {width} = painter.frame.box;
      if (event.offsetX < GUTTER) return;
      event.preventDefault();
      if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
        this.pan((event.deltaX || event.deltaY) / width);
      else this.zoom(wheelFactor(event), (event.offsetX - GUTTER) / width);
    }, {passive: false});
  }

  listenToKeys() {
    const scroll = (/** @type {number} */ pages) => this.scroller.scrollBy(0, pages * this.room());
    addKeys([
      [["w", "+", "="], () => this.zoom(0.5)],
      [["s", "-"], () => this.zoom(2)],
      [["a", "ArrowLeft"], () => this.pan(-0.2)],
      [["d", "ArrowRight"], () => this.pan(0.2)],
      [["ArrowUp"], () => scroll(-0.1)],
      [["ArrowDown"], () => scroll(0.1)],
      [["PageUp"], () => scroll(-0.9)],
      [["PageDown"], () => scroll(0.9)],
      [["0"], () => this.showAll()],
      [["f"], () => this.zoomToSelection()],
      [["/"], () => document.getElementById("search")?.focus()],
      [["Escape"], () => this.select(null)],
    ], this.signal);
  }
}

/** @param {Context} context */
export function timelinePage(context) {
  return new Timeline(context).element;
}
