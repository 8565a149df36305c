"""URLs from the user. They end up in messages and stored settings, so they may hold no secret."""

from urllib.parse import SplitResult, urlsplit

from refine.core.errors import InputError


def plain_url(text: str, option: str, advice: str = "") -> SplitResult:
    """Return the parts of an HTTP or HTTPS URL. A refusal never quotes it."""
    if "@" in text or "?" in text:
        raise InputError(f"the URL of {option} may hold no user name, password or query. {advice}".rstrip(". "))
    try:
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and text.isprintable():
            return parts
    except ValueError:
        pass
    raise InputError(f"the URL of {option} must have the form http[s]://HOST[:PORT][/PATH]")
