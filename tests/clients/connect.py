"""A Python client for the server on the command line: `legacy|auto`, then a URL or a command."""

import sys

from mcp import Client, StdioServerParameters


def connect(**options):
    mode, target, *args = sys.argv[1:]
    is_url = target.startswith("http")
    server = target if is_url else StdioServerParameters(command=target, args=args)
    return Client(server, mode=mode, **options)
