// The first page: what to change, where the time went, and when the I/O happened.
import {timeAxis} from "sonde/charts/axes.js";
import {stackedChart} from "sonde/charts/plot.js";
import {table} from "sonde/charts/table.js";
import {go, intervalText} from "sonde/core/address.js";
import {button, card, element, later, legend, placeholder} from "sonde/core/dom.js";
import * as format from "sonde/core/format.js";
import {along, sum, wholeRun} from "sonde/core/numbers.js";
import {ACTIVITIES, CATEGORIES, READ, WRITE} from "sonde/core/palette.js";
import {evidenceOf} from "sonde/pages/evidence.js";

const COLUMNS_MAX = 256;

/** @param {Outline} outline @param {RunReport | null} report */
function tiles(outline, report) {
  /** @type {[string, string][]} */
  const facts = [
    ["Wall time", format.time(outline.duration)],
    outline.ranks ? ["Ranks", format.count(outline.ranks)]
                  : ["Processes", format.count(outline.processes.length)],
    ["Calls", format.count(report?.run.calls ?? outline.calls)],
    ["Written", format.bytes(sum(outline.charts.written))],
    ["Read", format.bytes(sum(outline.charts.read))],
    ["Messages", report ? format.count(report.messages.count) : "…"],
  ];
  return element("dl", "tiles", ...facts.map(([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value))));
}

/** @param {Context} context @param {RunReport} report @param {Finding} finding */
function findingItem(context, report, finding) {
  const ways = evidenceOf(context, report, finding);
  const where = [finding.site, format.ranks(finding.ranks), finding.path].filter(Boolean);
  const saving = `could save about ${format.seconds(finding.seconds)} ` +
                 `(${format.percent(finding.seconds / report.run.seconds)} of the run)`;
  const item = element("li", finding.correctness ? "finding fault" : "finding",
    element("h3", {}, finding.kind,
      element("span", "badge", finding.correctness ? "a fault of correctness" : saving)),
    element("p", "where", where.join("  ·  ")),
    element("p", {}, finding.message),
    element("p", {}, element("strong", {}, "Remedy: "), finding.advice),
    element("p", "actions", ...ways.map(({title, follow}) => button(title, "", follow))));
  item.onclick = ({target}) => {
    if (!(target instanceof HTMLButtonElement) && !String(getSelection())) ways[0].follow();
  };
  return item;
}

/** @param {Context} context @param {RunReport} report */
function findingsCard(context, report) {
  const items = report.findings.map(finding => findingItem(context, report, finding));
  const estimates = report.findings.some(({correctness}) => !correctness);
  return card("Findings", items.length > 0 &&
    `Click one for its evidence.${estimates ? " Savings are estimates." : ""}`,
    items.length ? element("ol", "findings", ...items)
                 : placeholder("Nothing was found that would save 1% of the run or more."),
    ...[...report.run.problems, ...report.limits].map(note => element("p", "note", note)));
}

/** @param {RunReport} report @param {boolean} running */
function standstillCard({standstill, run}, running) {
  /** @type {Record<string, string>} */
  const places = {"in-call": "in", "polling": "polling with", "between-calls": "after"};
  if (!standstill) return null;
  return card(running ? "Where the ranks are" : "Where the ranks stopped",
    `The job ${running ? "is" : "was"} ${standstill.state}.`,
    table([
      {title: "Who", value: group => format.ranks(group.ranks) || `process ${group.pids.join()}`},
      {title: "Where", value: ({where, name}) =>
        name && where in places ? `${places[where]} ${name}` : where.replace("-", " ")},
      {title: "Line", value: group => group.site},
      {title: "Waiting for", value: group => format.ranks(group.waits_for)},
      {title: "For", value: group => run.seconds - group.since, text: format.seconds},
    ], standstill.groups, {open: group => go("timeline", {ranks: group.ranks.join()})}));
}

/** @param {RunReport} report */
function splitBar({time: {elapsed}}) {
  const total = sum(ACTIVITIES.map(({key}) => elapsed[key].mean)) || 1;
  const used = ACTIVITIES.filter(({key}) => elapsed[key].mean > 0);
  const parts = used.map(({key, color, name}) => {
    const part = element("span", {title: name});
    Object.assign(part.style, {flexGrow: elapsed[key].mean / total, background: color});
    return part;
  });
  return [element("div", "split", ...parts), legend(used.map(({key, name, color}) => ({color,
    name: `${name} ${format.percent(elapsed[key].mean / total)} ` +
          `(${format.seconds(elapsed[key].mean)})`})))];
}

/** @param {Outline} outline @param {RunReport} report */
function splitCard(outline, report) {
  const members = report.processes.filter(({rank}) => rank !== null || !outline.ranks);
  const size = Math.ceil(members.length / COLUMNS_MAX), noun = outline.ranks ? "Rank" : "Process";
  const groups = Array.from({length: Math.ceil(members.length / size)},
    (_, i) => members.slice(i * size, (i + 1) * size));
  /** @param {number} column */
  const range = column =>
    size > 1 ? `${column * size}-${column * size + groups[column].length - 1}` : `${column}`;
  // With ranks missing, or several jobs, a place in the list is not a rank.
  const byRank = members.every(({rank}, i) => rank === i);

  return card("Where the time went", `The mean of each ${noun.toLowerCase()}'s elapsed time.`,
    ...splitBar(report), members.length > 1 && stackedChart({
      description: `Time by ${noun.toLowerCase()}`,
      x: {from: 0, to: groups.length * size, unit: "index", title: byRank ? noun : "Process"},
      y: {unit: "time", title: "Elapsed time"},
      series: ACTIVITIES.map(activity => ({...activity, values: groups.map(group =>
        1e9 * sum(group.map(({elapsed}) => elapsed[activity.key])) / group.length)})),
      title: column => size > 1 ? `${byRank ? "Ranks" : "Processes"} ${range(column)}`
                                : format.processName(outline, column),
      text: format.time,
      click: column => go("timeline", {ranks: byRank ? range(column) : null}),
    }));
}

/** What the charts over time have in common.
 * @param {Outline} outline */
export function overTime(outline) {
  const whole = wholeRun(outline), steps = outline.charts.read.length, NEIGHBOURS = 4;
  const at = (/** @type {number} */ step) => along(whole, step / steps);
  return {
    x: timeAxis(whole),
    stepSeconds: whole.to / steps / 1e9,
    title: (/** @type {number} */ step) => `At ${format.time(at(step + 0.5))}`,
    near: (/** @type {number} */ step) =>
      intervalText({from: at(step - NEIGHBOURS), to: at(step + 1 + NEIGHBOURS)}),
  };
}

/** @param {Outline} outline */
function rateCard(outline) {
  const {x, stepSeconds, title, near} = overTime(outline), {read, written} = outline.charts;
  if (!sum(read) && !sum(written)) return card("I/O rate", "", placeholder("No bytes were moved."));
  return card("I/O rate", "All processes and files, the system's too, in posix and stdio.",
    legend([READ, WRITE]), stackedChart({
      description: "I/O rate over time", x, y: {unit: "rate", title: "Rate"}, title,
      series: [{...READ, values: read.map(bytes => bytes / stepSeconds)},
        {...WRITE, values: written.map(bytes => bytes / stepSeconds)}],
      text: format.rate,
      click: step => go(outline.mode === "summary" ? "io" : "timeline", {time: near(step)}),
    }));
}

/** @param {Outline} outline */
function activityCard(outline) {
  const {x, title, near} = overTime(outline);
  const series = CATEGORIES
    .map((category, i) => ({...category, values: outline.charts.shares[i].map(part => part / 10)}))
    .filter(({values}) => values.some(Boolean));
  if (outline.mode !== "trace" || !series.length) return null;
  return card("Calls over time", "The share of processes that are in a call; the rest compute.",
    legend(series), stackedChart({
      description: "Calls over time", x, y: {unit: "percent", to: 100, title: "Processes"}, title,
      series, text: value => format.percent(value / 100),
      click: step => go("timeline", {time: near(step)}),
    }));
}

/** @param {Context} context */
export function overviewPage(context) {
  const {outline, source} = context, report = source.report(), early = tiles(outline, null);
  report.then(ready => early.replaceWith(tiles(outline, ready)));
  return element("div", "page", early, element("div", "flowing",
    later("Looking for findings…", report.then(ready =>
      [standstillCard(ready, outline.running), findingsCard(context, ready)])),
    later("Adding up the time…", report.then(ready => [splitCard(outline, ready)])),
    rateCard(outline), activityCard(outline)));
}
