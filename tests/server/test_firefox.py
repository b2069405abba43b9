"""The web page in the system's Firefox, which Playwright cannot drive: this speaks BiDi itself."""

import itertools
import json
import math
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

from tests.processes import PATIENCE_SECONDS, environment, wait_until

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PREFERENCES = {  # so that it calls nobody by itself
    "network.proxy.type": 0,
    "network.dns.disabled": True,
}


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count(1)
        self.command("session.new", capabilities={})
        self._context = self.command("browsingContext.create", type="tab")["context"]

    def command(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        answer = json.loads(self._socket.recv(PATIENCE_SECONDS))
        assert answer["type"] == "success", answer
        return answer["result"]

    def act(self, method, **params):
        return self.command(method, context=self._context, **params)

    def evaluate(self, expression):
        target = {"context": self._context}
        return self.command(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )["result"]

    def text(self, selector):
        return self.evaluate(f"document.querySelector('{selector}')?.textContent").get("value")


@contextmanager
def firefox(folder):
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (folder / "user.js").write_text("".join(lines))
    words = [FIREFOX, "--headless", "--profile", folder, "--remote-debugging-port=0"]
    log, env = folder / "log", environment({"HOME": folder})
    with (
        log.open("wb") as sink,
        subprocess.Popen(words, stdout=sink, stderr=sink, env=env) as process,
    ):
        try:
            address = wait_until(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()))[0]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


@pytest.mark.skipif(not FIREFOX, reason="firefox is not on PATH")
def test_firefox_ranks_a_file_draws_it_and_shows_it_again_after_a_reload(server, tmp_path):
    hub = 2**62 + 1  # which no JavaScript number holds
    (file := tmp_path / "star.txt").write_text("".join(f"{hub} {leaf}\n" for leaf in range(4)))
    with firefox(tmp_path) as tab:
        tab.act("browsingContext.navigate", url=server.url, wait="complete")
        field = tab.evaluate("document.getElementById('file')")
        tab.act("input.setFiles", element={"sharedId": field["sharedId"]}, files=[str(file)])
        wait_until(lambda: tab.text("#rows th") == str(hub))
        tab.evaluate("document.querySelector('#rows button').click()")
        tab.act("browsingContext.reload", wait="complete")
        wait_until(lambda: tab.evaluate("document.getElementById('activity').hidden")["value"])
        assert tab.text("#rows th + td") == f"{math.cosh(2):.4f}"
        assert tab.text("#node-name") == tab.text("#drawing .chosen text") == str(hub)
        assert tab.text("#histogram .bars") == ""
        assert tab.text(".notice.error") is None
