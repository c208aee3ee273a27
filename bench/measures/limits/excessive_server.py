"""An MCP server on stdio that exceeds one limit: `excessive_server.py NAME`."""

import json
import sys
from typing import Any

MIB = 1 << 20

Json = dict[str, Any]


def resources(excess: str, cursor: int) -> Json:
    count = 100_001 if excess == "entries" else 1
    name = "x" * MIB if excess == "list" else "a"
    page = [{"uri": f"a://{cursor + number}", "name": name} for number in range(count)]
    return {"resources": page} | (
        {"nextCursor": str(cursor + 1)} if excess in ("pages", "list") else {}
    )


def answer(excess: str, method: str, params: Json) -> Json | None:
    match method:
        case "initialize":
            about = {"name": "excessive", "version": "1"}
            capabilities: Json = {"resources": {}}
            return {
                "result": {
                    "protocolVersion": "2025-11-25",
                    "capabilities": capabilities,
                    "serverInfo": about,
                }
            }
        case "resources/list":
            return {"result": resources(excess, int(params.get("cursor", 0)))}
        case "resources/templates/list":
            numbers = range(1001 if excess == "templates" else 0)
            templates = [{"uriTemplate": f"t://{n}/{{a}}", "name": "a"} for n in numbers]
            return {"result": {"resourceTemplates": templates}}
        case "resources/read" if excess == "rubbish":
            print(f"{'x' * 1023}\n" * 1025, flush=True)
            return None
        case "resources/read" if excess == "silence":
            return None
        case "resources/read":
            size = 64 * MIB if excess == "message" else 1
            return {"result": {"contents": [{"uri": params["uri"], "text": "x" * size}]}}
        case _:
            return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request and (
            reply := answer(sys.argv[1], request["method"], request.get("params") or {})
        ):
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
