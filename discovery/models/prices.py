"""List prices of models, read from litellm's bundled table without importing litellm."""

import importlib.util
import json
from functools import cache
from pathlib import Path

from discovery.config import Price

_TABLE = "model_prices_and_context_window_backup.json"


@cache
def list_price(name: str) -> Price | None:
    """Return the price of `name`, given as `provider/model`, or None if it is not listed."""
    package = importlib.util.find_spec("litellm")
    if not package or not package.origin:
        return None
    path = Path(package.origin).with_name(_TABLE)
    if not path.exists():
        return None
    table = json.loads(path.read_bytes())
    provider, _, model = name.partition("/")
    entry = table.get(name, {})
    if not entry and table.get(model, {}).get("litellm_provider", "").startswith(provider):
        entry = table[model]
    rates = entry.get("input_cost_per_token"), entry.get("output_cost_per_token")
    if None in rates:
        return None
    return Price(input=round(rates[0] * 1e6, 8), output=round(rates[1] * 1e6, 8))
