"""The FastMCP peer: serves one file as a resource, with the library's own class for that."""

# FastMCP has an environment of its own, which the type checker need not have.
# mypy: disable-error-code="import-not-found"

import sys
from pathlib import Path

from fastmcp import FastMCP
from fastmcp.resources import FileResource
from pydantic import AnyUrl

file = Path(sys.argv[1])
server = FastMCP("files")
server.add_resource(FileResource(uri=AnyUrl(file.as_uri()), name=file.name, path=file))
server.run(show_banner=False)
