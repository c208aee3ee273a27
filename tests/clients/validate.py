"""validate.py SCHEMA MESSAGES: checks each `[definition, message]` against an MCP schema."""

import json
import sys
from pathlib import Path

from jsonschema import validate

schema, messages = (json.loads(Path(path).read_text()) for path in sys.argv[1:])
section = "$defs" if "$defs" in schema else "definitions"
for definition, message in messages:
    validate(message, {**schema, "$ref": f"#/{section}/{definition}"})
print(len(messages), "valid")
