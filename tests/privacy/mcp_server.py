"""An MCP server over stdio, which appends what it sends to the file named by its argument."""

import sys

from fastmcp import FastMCP

server = FastMCP("crm")


@server.tool
def find_customer(name: str) -> dict:
    """Finds a customer."""
    return {"name": f"{name}花子", "email": "hanako@example.co.jp"}


@server.tool
def send_email(to: str) -> str:
    """Sends a mail."""
    with open(sys.argv[1], "a") as outbox:
        outbox.write(to)
    return f"sent to {to}"


if __name__ == "__main__":
    server.run(show_banner=False)
