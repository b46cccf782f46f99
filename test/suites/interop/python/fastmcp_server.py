"""A FastMCP server over HTTP, on a free port of loopback, which it prints."""

import asyncio
import socket

from fastmcp import Context, FastMCP
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

server = FastMCP("fast")


@server.tool
async def add(a: int, b: int, ctx: Context) -> dict[str, int]:
    """Adds two integers."""
    await ctx.report_progress(1, 1)
    return {"sum": a + b}


@server.tool
def greet(ctx: Context) -> str | InputRequiredResult:
    """Asks for a name."""
    if ctx.input_responses:
        return f"Hello, {ctx.input_responses['who'].content['name']}"
    schema = {"type": "object", "properties": {"name": {"type": "string"}}}
    form = ElicitRequestFormParams(message="Who?", requested_schema=schema)
    return InputRequiredResult(input_requests={"who": ElicitRequest(params=form)})


@server.resource("fast://notes/{name}")
def note(name: str) -> str:
    return f"Note {name}"


@server.prompt
def review(topic: str) -> str:
    return f"Review {topic}"


listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
asyncio.run(server.run_http_async(show_banner=False, sockets=[listener]))
