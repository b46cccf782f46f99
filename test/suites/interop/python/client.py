"""A client of the Python SDK. Prints what each server gave. argv: VERSION SERVER,... (URL | COMMAND ARG...)"""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

version, servers, target, *args = sys.argv[1:]


async def fill_in(_context, _params):
    return ElicitResult(action="accept", content={"name": "é語😀"})


async def visit(client, server):
    progressed = asyncio.Event()

    async def on_progress(*_):
        progressed.set()

    added = await client.call_tool(f"{server}_add", {"a": 2, "b": 40}, progress_callback=on_progress)
    await progressed.wait()
    return {
        "sum": added.structured_content["sum"],
        "refused": (await client.call_tool(f"{server}_add", {"a": "two", "b": 40})).is_error,
        "greeting": (await client.call_tool(f"{server}_greet")).content[0].text,
        "note": (await client.read_resource(f"{server}://notes/one")).contents[0].text,
        "prompt": (await client.get_prompt(f"{server}_review", {"topic": "this"})).messages[0].content.text,
    }


async def main():
    way = StdioServerParameters(command=target, args=args) if args else target
    mode = "auto" if version == "2026-07-28" else "legacy"
    async with Client(way, mode=mode, elicitation_callback=fill_in) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        visits = {server: await visit(client, server) for server in servers.split(",")}
        print(json.dumps({"version": client.protocol_version, "tools": tools, "visits": visits}))


asyncio.run(main())
