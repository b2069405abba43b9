"""Take the README's screenshot of the web page: python -m bench.screenshot"""

import io
import tempfile
from pathlib import Path

from PIL import Image

from bench.common import IMAGES
from tests.processes import serving
from tests.server.browser import chromium, press, settle

VIEWPORT = {"width": 1400, "height": 900}
SHARPNESS = 1.5  # pixels of the image for each of the page


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder)) as server,
        chromium() as browser,
    ):
        page = browser.new_page(viewport=VIEWPORT, device_scale_factor=SHARPNESS)
        page.goto(server.url)
        for name in "Les Misérables", "Valjean":
            press(page, name)
        page.select_option("#other", label="Small world")
        settle(page)
        page.select_option("#scale", "linear")
        page.mouse.move(0, 0)
        page.wait_for_selector("#running", state="hidden")
        image = Image.open(io.BytesIO(page.screenshot(full_page=True)))
    image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(
        IMAGES / "page.png", optimize=True
    )


if __name__ == "__main__":
    main()
