#!/usr/bin/env python3
"""Stands in for the Copilot CLI: copilot.py LOG FAILED_LOGINS [the CLI's arguments].

It appends its environment and each request to LOG. Its first FAILED_LOGINS runs are not logged in.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

log = Path(sys.argv[1])


def record(entry: dict[str, Any]) -> None:
    with log.open("a") as file:
        print(json.dumps(entry), file=file)


def write(**message: Any) -> None:
    body = json.dumps(message).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def event(kind: str, **data: Any) -> None:
    write(method="session.event", params={"sessionId": "s", "event": {"type": kind, "data": data}})


record({"method": "start", "params": {"args": sys.argv[3:], "env": dict(os.environ)}})
logged_in = log.read_text().count('"method": "start"') > int(sys.argv[2])
allowance = {"entitlementRequests": 300, "remainingPercentage": 41.6}
results = {
    "connect": {"protocolVersion": 3},
    "session.create": {"sessionId": "s"},
    "models.list": {"models": [{"id": "m", "capabilities": {"limits": {"max_prompt_tokens": 9}}}]},
    "account.getQuota": {"quotaSnapshots": {"premium_interactions": allowance}},
}

while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    request = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
    record(request)
    method = request["method"]
    write(id=request["id"], result=results.get(method, {}))
    if method == "session.send" and not logged_in:
        event("session.error", message="Not authenticated")
    elif method == "session.send" and request["params"]["prompt"] == "why":
        event("assistant.message_delta", deltaContent="looking")
        event("assistant.message", content="looking", toolRequests=[{}])
        if os.environ.get("STALL") is None:
            event("external_tool.requested", requestId="r", toolCallId="c", toolName="f")
    elif method in ("session.send", "session.tools.handlePendingToolCall"):
        event("assistant.message", content="done")
        event("session.idle")
