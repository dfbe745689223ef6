"""An agent played by the test, over a real WebSocket."""

import asyncio
import json
import threading

from farm import PATIENCE

# The one client that both Debian 12 and 13 have.
from websockets.legacy.client import connect


def hello(name, **changes):
    return {"type": "hello", "protocol": 1, "machine": {"name": name}, "slots": 1, "session": "first"} | changes


class ScriptedAgent:
    """Its event loop has a thread, so that pings are answered while the test does something else."""

    def __init__(self, farm):
        self.url = farm.url.replace("http", "ws", 1) + "/api/v1/agent/connect"
        self.headers = {"Authorization": "Bearer " + (farm.data / "agent.token").read_text().strip()}
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.sequence = 0

    def __enter__(self):
        async def open_socket():
            return await connect(self.url, extra_headers=self.headers, open_timeout=None, ping_interval=None)

        self.thread.start()
        self.socket = self.call(open_socket())
        return self

    def __exit__(self, *_):
        self.call(self.socket.close())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(PATIENCE)

    def send(self, message):
        self.call(self.socket.send(message if isinstance(message, str | bytes) else json.dumps(message)))

    def receive(self, kind):
        """The next message of this type."""
        while (message := json.loads(self.call(self.socket.recv())))["type"] != kind:
            assert message["type"] != "refused", message
        return message

    def join(self, name, **changes):
        self.send(hello(name, **changes))
        self.receive("welcome")

    def take(self):
        """The ticket of the first run of the next hand-out."""
        assign = self.receive("assign")
        return {"grind": assign["grind"], "run": assign["runs"][0]["run"], "serial": assign["runs"][0]["serial"]}

    def report(self, ticket, outcome, **fields):
        """Returns once the coordinator has stored it."""
        self.sequence += 1
        result = {"outcome": outcome, "seconds": 0.01} | fields
        self.send({"type": "reports", "sequence": self.sequence, "items": [ticket | {"result": result}]})
        self.receive("ack")
