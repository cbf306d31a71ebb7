// Calls and messages in words: for the tooltip, and for the panel beside the timeline.
import {go} from "sonde/core/address.js";
import {button, element, factList, fill, legend, setBusy} from "sonde/core/dom.js";
import * as format from "sonde/core/format.js";
import {CATEGORIES, labelColor} from "sonde/core/palette.js";
import {findPlace} from "sonde/timeline/spans.js";

/** @typedef {import("sonde/timeline/model.js").Model} Model */

const COLORED_STATES_SHOWN = 20;
const TRACE_MARKS = [
  {name: "Failed", style: "failed"},
  {name: "Waiting for another rank", color: CATEGORIES[2].color, style: "hatched"},
  {name: "Message", style: "arrow"},
];

/** @param {Model} model @param {Span} span */
function waitText({waits, outline}, span) {
  const [longest] = waits
    .filter(({process, start, end}) =>
      process === span.process && start >= span.start && end <= span.end)
    .sort((a, b) => (b.end - b.start) - (a.end - a.start));
  return longest && outline.labels[span.label].layer !== "user" &&
    `${format.time(longest.end - longest.start)} for ` +
    format.processName(outline, longest.awaited).replace("Rank", "rank");
}

/** @param {Model} model @param {Span} span @returns {import("sonde/charts/tooltip.js").Tip} */
export function describeSpan(model, span) {
  const {name, layer, site, path, error} = model.outline.labels[span.label];
  const merged = span.count > 1, length = format.time(span.end - span.start);
  return {
    title: merged ? `${format.count(span.count)} short calls` : name,
    facts: [
      ["Mostly", merged && name],
      ["Process", format.processName(model.outline, span.process)],
      ["Layer", layer],
      ["Start", format.moment(span.start)],
      ["Duration", !merged && (span.unfinished ? `${length}, and never returned` : length)],
      ["In calls", merged && `${span.percent}% of ${length}`],
      ["Waited", !merged && waitText(model, span)],
      ["Line", site],
      ["File", path],
      ["Error", error],
    ],
  };
}

/** @param {Outline} outline @param {Message} message
 * @returns {import("sonde/charts/tooltip.js").Tip} */
export function describeMessage(outline, {sender, receiver, bytes, tag, start, end}) {
  return {title: "Message", facts: [
    ["From", format.processName(outline, sender)],
    ["To", format.processName(outline, receiver)],
    ["Size", format.bytes(bytes)],
    ["Tag", String(tag)],
    ["Sent", format.moment(start)],
    ["Received", `${format.time(end - start)} later`],
  ]};
}

/** @param {unknown} value @returns {string} */
function valueText(value) {
  if (typeof value === "number" && Number.isInteger(value)) return format.count(value);
  return typeof value === "object" ? JSON.stringify(value).replaceAll(",", ", ") : String(value);
}

/** @param {string} title @param {Record<string, unknown>} values */
function valueList(title, values) {
  const entries = Object.entries(values);
  return entries.length ? [element("h3", {}, title),
    factList(entries.map(([name, value]) => [name, valueText(value)]))] : [];
}

/** @param {CallDetails} details */
function detailSections({thread, parent, polls, pollTime, abandoned, source, ...details}) {
  const notes = details.notes ?? [], hidden = (details.noteCount ?? 0) - notes.length;
  return [
    factList([
      ["Thread", String(thread)],
      ["Inside", parent],
      ["Polls", polls ? `${format.count(polls)}, taking ${format.time(pollTime ?? 0)}` : null],
      ["Ended", abandoned && "by a jump, an exception or cancellation"],
    ]),
    ...valueList("Source", source
      ? {line: `${source.file}:${source.line}`, function: source.function ?? ""} : {}),
    ...valueList("Arguments", details.arguments),
    ...notes.flatMap(note => valueList(`Note: ${note.type}`, note.arguments)),
    hidden > 0 && element("p", "caption", `And ${format.counted(hidden, "more note")}.`),
  ];
}

/** @param {Outline} outline */
function guide({labels, mode}) {
  const traced = mode !== "summary";
  const used = new Set(labels.filter(({color}) => color === undefined).map(each => each.category));
  const states = new Map(labels.filter(({color}) => color !== undefined)
    .map(label => [label.name, {name: label.name, color: labelColor(label)}]));
  return [
    element("h3", {}, "Legend"),
    legend([...[...states.values()].slice(0, COLORED_STATES_SHOWN),
      ...CATEGORIES.filter((_, category) => used.has(category)),
      {name: traced ? "Outside any call" : "Lifetime", style: "idle"},
      {name: "Unfinished", style: "unfinished"},
      ...traced ? TRACE_MARKS : []]),
    traced && element("p", "caption", "Paler stretches hold many short calls with gaps between."),
    element("h3", {}, "Controls"),
    factList([["Zoom", "wheel, W S, Shift-drag"], ["Pan", "drag, A D, arrow keys"],
      ["Whole run", "0"], ["Details", "click a call; F zooms to it"],
      ["Layers", "click a lane's name"], ["Search", "/, then Enter"]]),
  ];
}

/** @param {Source} source @param {string} path */
async function openFile(source, path) {
  const file = (await source.report()).files.find(each => each.path === path);
  go(file ? "files" : "tables", file ? {file: file.id} : {table: "files"});
}

export class Panel {
  /** @param {Source} source @param {Model} model @param {() => void} zoomToSelection */
  constructor(source, model, zoomToSelection) {
    this.source = source;
    this.model = model;
    this.zoomToSelection = zoomToSelection;
    this.summary = element("div");
    this.details = element("div");
    this.element = element("aside", "panel", this.summary, this.details,
      ...guide(model.outline));
    /** What is known of the selection from the picture.
     * @type {Span | null} */
    this.span = null;
  }

  /** Shows a new selection. */
  async select() {
    const {selection} = this.model;
    this.span = selection && {...selection, count: 1, percent: 100, unfinished: false};
    this.refresh();
    fill(this.details);
    setBusy(this.details, Boolean(selection));
    const details = selection && await this.source.call(selection);
    if (selection !== this.model.selection) return;
    fill(this.details, ...details ? detailSections(details) : []);
    setBusy(this.details, false);
  }

  /** Takes in newly loaded spans and waits. */
  refresh() {
    const {model, source} = this;
    if (!this.span) {
      fill(this.summary);
      return;
    }
    const {process, label} = this.span, {path} = model.outline.labels[label];
    this.span = findPlace(model.sketches.get(process), model.outline.processes[process].rows,
      this.span) ?? this.span;
    const {title, facts} = describeSpan(model, this.span);
    fill(this.summary, element("h2", {}, title),
      element("p", "actions", button("Zoom to it", "F", this.zoomToSelection),
        path && button("Show the file", "", () => openFile(source, path))),
      factList(facts));
  }
}
