// The frame around the pages: tabs, theme, progress and errors.
import {hideTooltip} from "sonde/charts/tooltip.js";
import * as address from "sonde/core/address.js";
import {button, element, fill, placeholder, setBusy} from "sonde/core/dom.js";
import * as format from "sonde/core/format.js";
import {embeddedSource, hasEmbeddedData} from "sonde/data/embedded.js";
import {serverSource} from "sonde/data/server.js";
import {filesPage} from "sonde/pages/files.js";
import {ioPage} from "sonde/pages/io.js";
import {messagesPage} from "sonde/pages/messages.js";
import {overviewPage} from "sonde/pages/overview.js";
import {tablesPage} from "sonde/pages/tables.js";
import {timelinePage} from "sonde/timeline/timeline.js";

const PAGES = [
  {key: "overview", title: "Overview", make: overviewPage},
  {key: "timeline", title: "Timeline", make: timelinePage},
  {key: "files", title: "Files", make: filesPage},
  {key: "io", title: "I/O", make: ioPage},
  {key: "messages", title: "Messages", make: messagesPage},
  {key: "tables", title: "Tables", make: tablesPage},
];

const systemDark = matchMedia("(prefers-color-scheme: dark)");
const subject = element("span", "subject"), progress = element("span", "progress");
const tabs = element("nav"), banners = element("div"), failure = element("div");
const main = element("main", {}, placeholder("Reading the trace…"));

function applyTheme() {
  const dark = (address.setting("theme") || (systemDark.matches ? "dark" : "")) === "dark";
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

function switchTheme() {
  address.change({theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark"});
}

/** @param {string | null} doing @param {number} fraction */
function showProgress(doing, fraction) {
  fill(progress, doing, doing && element("progress", {value: fraction}));
}

/** @param {unknown} reason */
function showFailure(reason) {
  const text = reason instanceof Error ? reason.message : String(reason);
  fill(failure, element("p", "banner failure", text));
  failure.setAttribute("role", "alert");
}

/** @param {Outline} outline @param {string[]} omissions */
function showRun({command, running, complete, mode, hosts}, omissions) {
  subject.title = command;
  fill(subject, element("strong", {}, document.title),
    running ? element("span", "badge warning", "still running")
            : !complete && element("span", "badge warning", "incomplete"),
    mode !== "trace" && element("span", "badge", `${mode} mode`),
    hosts > 1 && element("span", "badge", format.counted(hosts, "host")),
    element("code", {}, command));
  fill(banners, omissions.length > 0 && element("p", "banner",
    `This file has less detail than the trace, to stay small. ${omissions.join(" ")}`));
}

async function start() {
  const source = hasEmbeddedData() ? embeddedSource() : serverSource(showProgress);
  const outline = await source.outline();
  let leaving = new AbortController();

  function showPage() {
    const page = PAGES.find(({key}) => key === address.setting("page")) ?? PAGES[0];
    leaving.abort();
    leaving = new AbortController();
    hideTooltip();
    applyTheme();
    fill(tabs, ...PAGES.map(({key, title}) => {
      const tab = button(title, "", () => address.go(key));
      tab.setAttribute("aria-current", String(key === page.key));
      return tab;
    }));
    fill(main, page.make({source, outline, signal: leaving.signal}));
  }

  showRun(outline, await source.omissions());
  address.onNavigation(showPage);
  systemDark.onchange = showPage;
  showPage();
  setBusy(main, false);
}

addEventListener("error", event => showFailure(event.message));
addEventListener("unhandledrejection", event => showFailure(event.reason));
applyTheme();
setBusy(main, true);
document.body.prepend(
  element("header", {}, element("h1", {}, "Sonde"), tabs, subject, progress,
    button("◐", "Light or dark", switchTheme)),
  failure, banners, main);
start();
