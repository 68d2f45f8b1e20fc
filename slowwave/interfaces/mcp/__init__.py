"""The MCP server through which an agent uses its memory."""
