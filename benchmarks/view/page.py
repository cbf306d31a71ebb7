"""Times the page itself in headless Chromium: loading the timeline, and drawing each zoom.

Usage: page.py TRACE, such as one that run.py --keep left with its index.
"""
import importlib
import pathlib
import statistics
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "tests"))
viewer = importlib.import_module("support.viewer")

ZOOMS = 20
# Gives the page's clock once nothing is being loaded, and the frame that shows it has been drawn.
WHEN_DRAWN = """
    const done = arguments[0];
    (function check() {
        if (document.querySelector("[aria-busy=true]")) setTimeout(check);
        else requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
    })();"""
LOAD = "const began = 0;" + WHEN_DRAWN
ZOOM = """const began = performance.now();
    dispatchEvent(new KeyboardEvent("keydown", {key: "w"}));""" + WHEN_DRAWN


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("| Lanes | Loading, ms | Zoom, ms |\n|---|---:|---:|")
    with viewer.serving(sys.argv[1], stages=0) as server, viewer.chromium() as driver:
        server.wait_for_stages(timeout=3600)
        for height in "auto", "fit":
            driver.get("about:blank")
            driver.get(f"{server.url}#page=timeline&height={height}")
            loading = driver.execute_async_script(LOAD)
            times = [driver.execute_async_script(ZOOM) for _ in range(ZOOMS)]
            median = statistics.median(times)
            print(f"| {height} | {loading:.0f} | {median:.0f}, {max(times):.0f} |")


if __name__ == "__main__":
    main()
