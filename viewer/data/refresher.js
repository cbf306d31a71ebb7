import {setBusy} from "sonde/core/dom.js";

/**
 * Gives a function that asks for fresh data. One load runs at a time, and wishes that come
 * meanwhile make one more, so that a fast gesture never queues requests.
 * @param {Element} target is marked as busy meanwhile
 * @param {(isStale: () => boolean) => Promise<void>} load
 */
export function refresher(target, load) {
  let running = false, wanted = false;

  async function run() {
    running = true;
    setBusy(target, true);
    try {
      while (wanted) {
        wanted = false;
        await load(() => wanted);
      }
    } finally {
      running = false;
      setBusy(target, false);
    }
  }

  return () => {
    wanted = true;
    if (!running) run();
  };
}
