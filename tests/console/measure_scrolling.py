"""Frame times while scrolling through a queue of 10,000 tasks, top to bottom.

Build the console, then: PYTHONPATH=tests python -m console.measure_scrolling
"""

import os
import shutil
from statistics import quantiles

from playwright.sync_api import sync_playwright

from console.browsing import LAPTOP, QUIET, add_queue
from harness import Deployment

TASKS = 10_000
PIXELS_PER_FRAME = 200  # a hard flick of a trackpad: 240 rows a second

SCROLL = """([tasks, step]) => new Promise(done => {
    const scroller = document.querySelector(".scroller"), frames = [];
    let last, mostRows = 0, waits = 0;
    requestAnimationFrame(function frame(time) {
        if (last) frames.push(time - last);
        last = time;
        mostRows = Math.max(mostRows, scroller.querySelectorAll("[aria-rowindex]").length);
        const isAtEnd = scroller.querySelector(`[aria-rowindex="${tasks + 1}"]`);
        if (isAtEnd) return done({ frames, mostRows, waits });
        const before = scroller.scrollTop;
        scroller.scrollTop += step;
        waits += scroller.scrollTop === before;
        requestAnimationFrame(frame);
    });
})"""


def main():
    with Deployment() as site, sync_playwright() as playwright:
        add_queue(site, TASKS)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport=LAPTOP)
        page.goto(f"{site.url}/queues/general-intake")
        page.get_by_label("Token").fill(site.supervisor().token)
        page.keyboard.press("Enter")
        page.wait_for_selector("[aria-rowindex='2']")
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        run = page.evaluate(SCROLL, [TASKS, PIXELS_PER_FRAME])
        metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
    frames = run["frames"]
    cuts = quantiles(frames, n=100)
    print(f"{len(frames)} frames in {sum(frames) / 1000:.1f} s, at load average {os.getloadavg()[0]:.1f}")
    print(f"Frame ms: p50 {cuts[49]:.1f}, p95 {cuts[94]:.1f}, p99 {cuts[98]:.1f}, longest {max(frames):.1f}")
    print(f"Main thread CPU: {1000 * metrics['TaskDuration'] / len(frames):.1f} ms a frame")
    print(f"Frames spent waiting for rows: {run['waits']}. Most rows in the page: {run['mostRows']}")


if __name__ == "__main__":
    main()
