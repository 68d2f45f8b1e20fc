"""The command line and the HTTP and MCP servers. Each parses a request, calls `Workspace` and shows the result."""
