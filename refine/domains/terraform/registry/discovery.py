"""Where another registry serves its modules and providers, by Terraform's remote service discovery protocol."""

from urllib.parse import quote

import httpx

from refine.core.errors import InputError, SystemFault
from refine.core.urls import plain_url

_SERVICES = ("modules.v1", "providers.v1")


def discover(registry: str) -> dict[str, str]:
    plain_url(registry, "--registry")
    try:
        response = httpx.get(f"{registry.rstrip('/')}/.well-known/terraform.json", follow_redirects=True, timeout=30)
        listed = response.raise_for_status().json()
        found = {name: str(response.url.join(listed[name])) for name in _SERVICES if name in listed}
    except httpx.RequestError as error:
        raise SystemFault(f"the registry at {registry} does not answer: {error}") from error
    except (httpx.HTTPStatusError, httpx.InvalidURL, ValueError, TypeError):
        found = {}
    if not found:
        raise InputError(f"{registry} is not a Terraform registry: its /.well-known/terraform.json names no service")
    # These go into Terraform's settings, where `${` would start an expression.
    return {name: quote(url, safe=":/%[]@") for name, url in found.items()}
