from mcp.server.fastmcp import FastMCP

server = FastMCP("notes")


@server.tool()
def count_words(text: str) -> int:
    """Counts the words of a text."""
    return len(text.split())


@server.tool()
def read_note(name: str) -> str:
    """Returns the note with this name."""
    with open(name) as note:
        return note.read()


server.run()
