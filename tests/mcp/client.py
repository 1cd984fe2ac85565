"""The official SDK's client, steered by lines: a tool and its arguments as JSON, or `cancel`.

Its arguments are the client's name, how it connects, and the server's command. It prints the names
of the tools, then a line for each call that ends.
"""

import asyncio
import json
import sys
from typing import Any

from mcp import Client, Implementation, StdioServerParameters


async def call(client: Client, tool: str, arguments: dict[str, Any]) -> None:
    result = await client.call_tool(tool, arguments)
    text = "".join(block.text for block in result.content if block.type == "text")
    print(json.dumps(("error: " if result.is_error else "") + text), flush=True)


async def main() -> None:
    name, mode, command, *args = sys.argv[1:]
    # As in a desktop app, the server gets only a few variables, and TMPDIR is not among them.
    server = StdioServerParameters(command=command, args=args)
    async with Client(server, mode=mode, client_info=Implementation(name=name, version="1")) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        print(json.dumps(" ".join(names)), flush=True)
        calls: list[asyncio.Task[None]] = []
        while line := await asyncio.to_thread(sys.stdin.readline):
            if line == "cancel\n":
                calls.pop().cancel()
            else:
                calls.append(asyncio.create_task(call(client, *json.loads(line))))


asyncio.run(main())
