"""A server of the Python SDK on stdio."""

from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("python")


class Sum(BaseModel):
    sum: int


class Person(BaseModel):
    name: str


def who() -> Elicit[Person]:
    return Elicit("Who?", Person)


@server.tool()
async def add(a: int, b: int, ctx: Context) -> Sum:
    """Adds two integers."""
    await ctx.report_progress(1, 1)
    return Sum(sum=a + b)


@server.tool()
def greet(person: Annotated[Person, Resolve(who)]) -> str:
    """Asks for a name."""
    return f"Hello, {person.name}"


@server.resource("python://notes/{name}")
def note(name: str) -> str:
    return f"Note {name}"


@server.prompt()
def review(topic: str) -> str:
    return f"Review {topic}"


server.run()
