"""The Model Context Protocol, through the official SDK: our server, and a client for any server."""
