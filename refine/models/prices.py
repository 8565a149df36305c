"""What a hosted model charges, from the list that DSPy bundles."""

from refine.core.values import Value
from refine.models.settings import ModelSettings

_INPUT = ("input_cost_per_token", "cache_creation_input_token_cost")
_OUTPUT = ("output_cost_per_token", "output_cost_per_reasoning_token")
# The list files most of Bedrock's models under the name of the API that serves them.
_LISTED_UNDER = {"bedrock": ("bedrock", "bedrock_converse")}


class Price(Value):
    """US dollars a token."""

    input: float
    output: float
    highest_input: float
    """Over all tiers and lengths of prompt."""
    highest_output: float
    longest_reply: int | None


def price_of(settings: ModelSettings) -> Price | None:
    from dspy.clients.model_metadata import model_info, rate

    if settings.is_own:
        return None
    provider, _, name = settings.model.partition("/") if "/" in settings.model else ("openai", "", settings.model)
    listed = model_info(provider, name, namespaces=_LISTED_UNDER.get(provider))
    usual_input, usual_output = rate(listed, _INPUT[0]), rate(listed, _OUTPUT[0])
    # The list has zeros for models whose price it does not know.
    if usual_input is None or usual_output is None or not (usual_input or usual_output):
        return None
    return Price(
        input=usual_input,
        output=usual_output,
        highest_input=max(rate(listed, key) or 0 for key in listed if key.startswith(_INPUT)),
        highest_output=max(rate(listed, key) or 0 for key in listed if key.startswith(_OUTPUT)),
        longest_reply=listed.get("max_output_tokens"),
    )
