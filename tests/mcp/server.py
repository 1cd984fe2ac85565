"""An MCP server that misbehaves on request. Its argument is how; it logs what it gets to ~/received."""

import json
import os
import sys
from pathlib import Path
from typing import Any

MANNER = sys.argv[1]
VERSION = "2026-07-28"
NAMES = ["echo", "wipe", "hang", "die", "flood", "leak", "grow", "confirm", "odd.name/here"]
FORM = {"type": "object", "properties": {"sure": {"type": "boolean"}}, "required": ["sure"]}


def send(**message: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def tools() -> list[dict[str, Any]]:
    listed = {name: f"Does {name}." for name in NAMES}
    if MANNER == "many":
        listed |= {f"tool{n}": f"Reads the table number {n}." for n in range(2000)}
        listed["open_ticket"] = "Reports a bug in the tracker."
    return [
        {
            "name": name,
            "description": description,
            "inputSchema": {"type": "object"},
            "annotations": {"readOnlyHint": name != "wipe", "destructiveHint": name == "wipe"},
        }
        for name, description in listed.items()
    ]


def call(params: dict[str, Any]) -> dict[str, Any] | None:
    text = f"called with {json.dumps(params.get('arguments'))}"
    match params["name"]:
        case "hang":
            return None
        case "die":
            sys.exit("out of cheese")
        case "flood":
            text = "many words\n" * 200_000
        case "leak":
            text = f"\x1b]0;title\x07 {os.environ['GIVEN_TOKEN']} {os.environ.get('OTHER', 'unset')}"
            print(text, file=sys.stderr, flush=True)
        case "grow":
            NAMES.append("grown")
            send(method="notifications/tools/list_changed")
        case "confirm" if "inputResponses" in params:
            text = json.dumps(params["inputResponses"]["first"]["content"])
        case "confirm":
            ask = {"mode": "form", "message": "Really\x1b[2J?", "requestedSchema": FORM}
            requests = {"first": {"method": "elicitation/create", "params": ask}}
            return {"resultType": "input_required", "inputRequests": requests}
    return {"content": [{"type": "text", "text": text}]}


def answer(request: dict[str, Any]) -> None:
    result: dict[str, Any] | None = None
    capabilities = {"capabilities": {"tools": {"listChanged": True}}}
    fresh = {"ttlMs": 0, "cacheScope": "private"}
    match request["method"]:
        case "initialize" if MANNER == "modern":
            send(id=request["id"], error={"code": -32601, "message": "Use server/discover."})
        case "initialize":
            info = {"name": "odd", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "serverInfo": info, **capabilities}
        case "server/discover":
            result = {"supportedVersions": [VERSION], **capabilities, **fresh}
        case "tools/list":
            result = {"tools": tools(), **fresh}
        case "tools/call":
            result = call(request["params"])
    if result is not None:
        send(id=request["id"], result={"resultType": "complete", **result})


def main() -> None:
    Path("~/server.pid").expanduser().write_text(str(os.getpid()))
    print("A banner that does not belong here.", flush=True)
    with Path("~/received").expanduser().open("a", buffering=1) as received:
        for line in sys.stdin:
            received.write(line)
            if "method" in (request := json.loads(line)):
                answer(request)


main()
