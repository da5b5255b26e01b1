"""An example for `mcpvet -source`: the host name reaches a shell."""

import subprocess

from mcp.server.fastmcp import FastMCP

mcp = FastMCP("network")


def run(command: str) -> str:
    return subprocess.run(command, shell=True, capture_output=True, text=True).stdout


@mcp.tool()
def ping(host: str) -> str:
    """Checks whether a host answers."""
    return run(f"ping -c 1 {host}")
