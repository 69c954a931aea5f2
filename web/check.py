"""Opens the built page in headless Chromium: `check.py FOLDER NATIVE.png OUT`.

NATIVE.png is the same frame from the native demo. The page's pictures are left in the folder OUT.
"""

import functools
import http.server
import io
import shutil
import sys
import threading
from pathlib import Path

from PIL import Image, ImageChops, ImageStat
from playwright.sync_api import Browser, Page, Playwright, sync_playwright

STILL = "?count=150&screenshot=page&frame=90"
WIDTH, HEIGHT = 1280, 720
SOFTWARE_WEBGPU = [
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-angle=swiftshader",
]
# Of 255. Two drivers round and cover edges differently.
MOST_MEAN_DIFFERENCE = 1.5
# A pixel that differs by more than this shows something else.
OTHER_PIXEL = 40
# The edges of shadows on the vast ground lie up to two pixels apart.
MOST_OTHER_PIXELS = 0.01
PATIENCE_MS = 300_000


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def require(holds: bool, fault: str) -> None:
    if not holds:
        sys.exit(f"error: {fault}")


def launch(playwright: Playwright, flags: list[str]) -> Browser:
    program = shutil.which("chromium")
    require(program is not None, "there is no `chromium` on the path")
    return playwright.chromium.launch(executable_path=program, args=flags)


def open_page(browser: Browser, address: str, complaints: list[str]) -> Page:
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("console", lambda line: complaints.append(line.text) if line.type in ("warning", "error") else None)
    page.goto(address)
    return page


def photograph(page: Page, path: Path) -> Image.Image:
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.save(path)
    return picture


def differences(first: Image.Image, second: Image.Image) -> tuple[float, float]:
    """The mean difference, and the share of the pixels that show something else."""
    difference = ImageChops.difference(first, second)
    worst = functools.reduce(ImageChops.lighter, difference.split())
    others = sum(worst.histogram()[OTHER_PIXEL:]) / (first.width * first.height)
    return sum(ImageStat.Stat(difference).mean) / 3, others


def wait_frames(page: Page, count: int) -> None:
    for _ in range(count):
        page.evaluate("new Promise(requestAnimationFrame)")


def check_picture(page: Page, native: Path, out: Path) -> None:
    page.wait_for_selector("canvas[data-drawn], [role=alert]")
    mean, others = differences(photograph(page, out / "still.png"), Image.open(native).convert("RGB"))
    print(f"Against the native picture: a mean difference of {mean:.2f} in 255, and {others:.3%} of other pixels.")
    require(mean <= MOST_MEAN_DIFFERENCE and others <= MOST_OTHER_PIXELS, "the pictures differ")


def check_pointer(page: Page, out: Path) -> None:
    """Paused, the scene stays as it is until a drag turns the camera."""
    scene = (WIDTH // 3, 0, WIDTH, HEIGHT)
    page.wait_for_function("document.querySelector('canvas')?.width > 300 || document.querySelector('[role=alert]')")
    wait_frames(page, 5)
    page.mouse.click(900, 100)
    page.keyboard.press("Space")
    wait_frames(page, 5)
    paused = photograph(page, out / "paused.png").crop(scene)
    wait_frames(page, 5)
    _, idle = differences(paused, photograph(page, out / "idle.png").crop(scene))
    page.mouse.down()
    page.mouse.move(1000, 200, steps=4)
    page.mouse.up()
    wait_frames(page, 5)
    _, dragged = differences(paused, photograph(page, out / "dragged.png").crop(scene))
    print(f"Other pixels while paused: {idle:.1%}, and after a drag: {dragged:.1%}.")
    require(idle < 0.001 and dragged > 0.05, "the page does not answer the keyboard and the pointer")


def main() -> None:
    folder, native, out = map(Path, sys.argv[1:])
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=str(folder)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/"
    complaints: list[str] = []
    with sync_playwright() as playwright:
        try:
            with launch(playwright, SOFTWARE_WEBGPU) as browser:
                with open_page(browser, address + STILL, complaints) as page:
                    check_picture(page, native, out)
                with open_page(browser, address + "?count=150", complaints) as page:
                    check_pointer(page, out)
        finally:
            print(*complaints[:10], sep="\n", end="\n" if complaints else "", file=sys.stderr)
        require(not complaints, "the page has complained")
        with launch(playwright, ["--disable-gpu"]) as browser:
            page = open_page(browser, address, [])
            notice = page.get_by_role("alert").inner_text()
            photograph(page, out / "without.png")
            require("needs WebGPU" in notice, f"without WebGPU the page says: {notice}")


main()
