"""Drive an ordinary Firefox through WebDriver BiDi. Playwright needs its own build, and cannot touch in this one."""

import itertools
import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
_TIMEOUT_S = 60


@contextmanager
def launched(profile):
    profile.mkdir(exist_ok=True)
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://127\.0\.0\.1:\d+", line)))
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


class Tab:
    """`faults` holds the page's uncaught errors."""

    def __init__(self, socket):
        self._socket, self._ids, self.faults = socket, itertools.count(), []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": (own := next(self._ids)), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(_TIMEOUT_S))).get("id") != own:
            if message.get("params", {}).get("type") == "javascript":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, address, width=1280, height=800):
        self.call("browsingContext.setViewport", context=self.context, viewport={"width": width, "height": height})
        self.call("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def until_loaded(self):
        """Waits for the page to load again by itself. Scripts cannot be run while it does."""
        self.call("session.subscribe", events=["browsingContext.load"])
        while json.loads(self._socket.recv(3 * _TIMEOUT_S)).get("method") != "browsingContext.load":
            pass

    def _run(self, expression):
        reply = self.call("script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]

    def evaluate(self, expression):
        """Its value, which may be a promise's, as JSON gives it."""
        return json.loads(
            self._run(f"Promise.resolve({expression}).then((value) => JSON.stringify(value ?? null))")["value"]
        )

    def until(self, expression):
        """Its value, once that is true."""
        deadline = time.monotonic() + _TIMEOUT_S
        while not (value := self.evaluate(expression)):
            assert time.monotonic() < deadline, f"never true: {expression}\n{self.evaluate('document.body.innerText')}"
            time.sleep(0.1)
        return value

    def _element(self, selector, text=""):
        """A script for the first element that fits and holds the text, which is waited for."""
        fitting = f"[...document.querySelectorAll({json.dumps(selector)})]"
        found = f"{fitting}.find((one) => one.textContent.includes({json.dumps(text)}))"
        self.until(f"Boolean({found})")
        return found

    def text(self, selector, holding=""):
        return self.evaluate(f"{self._element(selector, holding)}.textContent")

    def choose_files(self, selector, *paths):
        element = {"sharedId": self._run(self._element(selector))["sharedId"]}
        self.call("input.setFiles", context=self.context, element=element, files=list(map(str, paths)))

    def click(self, selector, text="", pointer="mouse"):
        script = "(one) => (one.scrollIntoView({ block: 'nearest' }), one.getBoundingClientRect())"
        box = self.evaluate(f"({script})({self._element(selector, text)})")
        self.stroke([(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)], pointer)

    def stroke(self, points, pointer="mouse"):
        """Through points of the window, with the "mouse" or by "touch". One point is a click or a tap."""
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
        actions = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
        source = {"type": "pointer", "id": pointer, "parameters": {"pointerType": pointer}, "actions": actions}
        self.call("input.performActions", context=self.context, actions=[source])
