// Keeps what is shown in the URL's fragment, so that it can be reloaded, shared and gone back to.

/** @typedef {Record<string, string | number | null | undefined>} Settings */

/** Browsers refuse to change the address many times a second. */
const WRITE_DELAY = 150;

let current = new URLSearchParams(location.hash.slice(1));
let timer = 0;

/** @param {URLSearchParams} parameters @param {Settings} settings */
function apply(parameters, settings) {
  for (const [name, value] of Object.entries(settings)) {
    if (value === null || value === undefined || value === "") parameters.delete(name);
    else parameters.set(name, String(value));
  }
  return parameters;
}

/** @param {URLSearchParams} parameters */
function fragment(parameters) {
  return `#${String(parameters).replaceAll("%2C", ",")}`;
}

function write() {
  clearTimeout(timer);
  history.replaceState(null, "", fragment(current));
}

/** @param {string} name */
export function setting(name) {
  return current.get(name) ?? "";
}

/** Empty unless it is a list of whole numbers.
 * @param {string} name */
export function numbers(name) {
  const list = setting(name) ? setting(name).split(",").map(Number) : [];
  return list.every(Number.isSafeInteger) ? list : [];
}

/** @param {string} name @returns {Interval | null} */
export function interval(name) {
  const [from, to] = numbers(name);
  return to > from ? {from, to} : null;
}

/** @param {Interval} value */
export function intervalText({from, to}) {
  return `${Math.floor(from)},${Math.ceil(to)}`;
}

/** Notes a change that the page has already made.
 * @param {Settings} settings */
export function remember(settings) {
  apply(current, settings);
  clearTimeout(timer);
  timer = setTimeout(write, WRITE_DELAY);
}

/** Opens a page, as a new step in the history.
 * @param {string} page @param {Settings} settings */
export function go(page, settings = {}) {
  write();
  location.hash = fragment(
    apply(new URLSearchParams(), {page, theme: setting("theme"), ...settings}));
}

/** Changes settings and builds the page again.
 * @param {Settings} settings */
export function change(settings) {
  go(setting("page"), {...Object.fromEntries(current), ...settings});
}

/** Changes settings and loads everything again.
 * @param {Settings} settings */
export function reload(settings) {
  apply(current, settings);
  write();
  location.reload();
}

/** @param {() => void} show */
export function onNavigation(show) {
  addEventListener("hashchange", () => {
    clearTimeout(timer);
    current = new URLSearchParams(location.hash.slice(1));
    show();
  });
}
