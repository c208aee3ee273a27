"""A bare server that does what `server.json` in its working folder says, faults included.

A read gives the URI that was asked for. Each start and request is added to `requests.log`.
"""

import json
import os
import sys
import time
from pathlib import Path


def script():
    return json.loads(Path("server.json").read_text())


def log(line):
    with Path("requests.log").open("a") as file:
        file.write(f"{line}\n")


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask(method, params):
    send(id="ask", method=method, params=params)
    return next(one for one in map(json.loads, sys.stdin) if one.get("id") == "ask")


def misbehave(fault):
    while fault == "hang":
        time.sleep(1)
    while fault in ("rubbish", "endless"):
        sys.stdout.write("y\n" * 4096 if fault == "rubbish" else "{" * 2**20)
    if fault == "slow":
        time.sleep(6)
    if fault == "crash":
        sys.exit(f"KeyError: no kettle for {os.environ.get('API_TOKEN')}")


def read(uri):
    scheme, _, rest = uri.partition("://")
    text = script().get("texts", {}).get(uri, uri)
    if uri in script().get("answers", {}):
        return script()["answers"][uri]
    if scheme == "fault":
        misbehave(rest)
    elif scheme == "ask":
        text = json.dumps(ask(rest, script()["asks"][rest]))
    elif uri == "self://process":
        text = json.dumps({"id": os.getpid(), "folder": str(Path.cwd()), "env": dict(os.environ)})
    elif uri == "self://huge":
        text = "x" * 65 * 2**20
    return {"result": {"contents": [{"uri": uri, "text": text}]}}


def answer(method, params):
    if method == "initialize":
        capabilities = {"resources": {"subscribe": script().get("subscribe", False)}}
        info = {"name": "scripted", "version": "1"}
        result = {"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": info}
    elif method == "resources/list":
        misbehave(script().get("on_list"))
        listed = script().get("resources", [])
        listed = [{"uri": one, "name": one} if isinstance(one, str) else one for one in listed]
        cursors = {"loop": "again", "fresh": str(time.time_ns())}
        result = {"resources": listed, "nextCursor": cursors.get(script().get("cursor"))}
    elif method == "resources/templates/list":
        templates = script().get("templates", [])
        result = {"resourceTemplates": [{"uriTemplate": one, "name": "t"} for one in templates]}
    elif method == "resources/read":
        return read(params["uri"])
    elif method == "completion/complete":
        result = {"completion": {"values": [*script().get("values", []), json.dumps(params)]}}
    elif method in ("resources/subscribe", "resources/unsubscribe"):
        result = {}
    else:
        misbehave(script().get("on_unknown"))
        return {"error": {"code": -32601, "message": "Method not found"}}
    return {"result": result}


log(f"start {os.getpid()}")
print("Starting up, on the wrong stream", flush=True)
misbehave(script().get("on_start"))
for message in map(json.loads, sys.stdin):
    params = message.get("params") or {}
    log(f"{message.get('method')} {params.get('uri', '')}")
    if "id" in message and "method" in message:
        send(id=message["id"], **answer(message["method"], params))
misbehave(script().get("on_end"))
