"""Measures Resourcery beside other MCP file servers. Run it with scripts/bench."""
