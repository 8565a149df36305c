"""Token budgets for text that a model will read. We have no tokenizer for a remote model, so tokens are estimated."""

# Code and identifiers take more tokens than prose, which runs at about four characters.
CHARACTERS_A_TOKEN = 3


def clipped(text: str, tokens: int) -> str:
    """Cut a text to the budget, with a note of how much was left out. Only that note survives a tiny budget."""
    room = tokens * CHARACTERS_A_TOKEN
    if len(text) <= room:
        return text
    kept = max(0, room - len(f"... ({len(text)} characters left out)"))
    return f"{text[:kept]}... ({len(text) - kept} characters left out)"
