"""The system's Chromium, and what a user does with the page in it."""

import csv
import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.processes import PATIENCE_SECONDS

CHROMIUM = shutil.which("chromium")
FLAGS = [  # so that it calls nobody by itself
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
]


@contextmanager
def chromium():
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@contextmanager
def visiting(browser, url, **options):
    """A page that must ask no other origin, and log no error but the refusals that a test lists."""
    with browser.new_context(**options) as context:
        page, errors, urls = context.new_page(), [], []
        page.refusals = set()
        page.on("console", lambda entry: entry.type == "error" and errors.append(entry.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        context.on("request", lambda request: urls.append(request.url))
        page.goto(url)
        yield page
    origin = "/".join(url.split("/")[:3])
    assert all(each.removeprefix("blob:").startswith(f"{origin}/") for each in urls), urls
    refused = re.compile(r"^Failed to load resource: .*(?:status of |net::)(\w+).*")
    assert {refused.sub(r"\1", error) for error in errors} <= set(map(str, page.refusals)), errors


def settle(page):
    """Wait until the page has nothing more to compute."""
    expect(page.locator("#activity")).to_be_hidden()


def button(page, name):
    return page.get_by_role("button", name=name)


def press(page, name):
    button(page, name).first.click()
    settle(page)


def compute(page, **options):
    set_options(page, **options)
    page.click("#compute")
    settle(page)


def set_options(page, **options):
    for name, value in options.items():
        field = page.locator(f"#option-{name}")
        field.evaluate("(field) => field.closest('details')?.setAttribute('open', '')")
        (field.set_checked if isinstance(value, bool) else field.fill)(
            value if isinstance(value, bool) else str(value)
        )


def as_file(name, text):
    content = text if isinstance(text, bytes) else text.encode()
    return {"name": name, "mimeType": "text/plain", "buffer": content}


@contextmanager
def navigating(page):
    """The page looks into a file before it goes to the address that stands for it."""
    before = page.evaluate("navigation.currentEntry.key")
    yield
    page.wait_for_function("(key) => navigation.currentEntry.key !== key", arg=before)


def send(page, name, text, field="#file"):
    with navigating(page):
        page.set_input_files(field, as_file(name, text))


def choose(page, name, text, field="#file"):
    send(page, name, text, field)
    settle(page)


def drop(page, files):
    carrying = """(files) => {
        const transfer = new DataTransfer();
        for (const name in files) transfer.items.add(new File([files[name]], name));
        return transfer;
    }"""
    with navigating(page):
        page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(carrying, files)})
    settle(page)


def column(page, number, table="#rows"):
    return page.locator(f"{table} tr > :nth-child({number})")


def numbers(cells):
    texts = cells.all_inner_texts()
    return [float(text.replace(",", "").replace("−", "-")) for text in texts]


def facts(page, within="#facts"):
    terms, values = (
        page.locator(f"{within} {part}").all_inner_texts() for part in ("dt", "dt + dd")
    )
    return dict(zip(terms, values, strict=True))


def saved(page, name):
    with page.expect_download() as started:
        button(page, f"Download the {name}").click()
    return started.value


def download(page, name):
    with saved(page, name).path().open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))
