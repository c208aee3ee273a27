"""Prints each way in which a config breaks the published schema."""

import json
import sys
import tomllib
from pathlib import Path

from jsonschema import Draft7Validator

schema = json.loads((Path(__file__).parents[2] / "resourcery.schema.json").read_text())
Draft7Validator.check_schema(schema)
for error in Draft7Validator(schema).iter_errors(tomllib.loads(Path(sys.argv[1]).read_text())):
    print(error.message)
