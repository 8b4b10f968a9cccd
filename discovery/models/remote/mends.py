"""A fault that ends the run, in words: what went wrong, and its mend."""

from discovery.models.endpoint import Endpoint
from discovery.models.remote.failures import Cause
from discovery.models.remote.keys import key_variable


def explain(cause: Cause, endpoint: Endpoint, retry_after: float | None) -> tuple[str, str]:
    again = "then run the command again: finished calls are kept."
    match cause:
        case Cause.UNSET:
            return "was not called, for want of a key or an address", (
                "Set that environment variable, then run the command again."
            )
        case Cause.KEY if variable := key_variable(endpoint):
            return "did not accept the key", f"Check the key in {variable}, and what it may use."
        case Cause.KEY:
            return "wants a valid key", (
                "Put it in an environment variable, and name that in `model.api_key_env`."
            )
        case Cause.QUOTA:
            return "has no quota left for this key", f"Add credit to the account, {again}"
        case Cause.MODEL:
            path = ", and that `base_url` is whole (most end in /v1)" * bool(
                endpoint.settings.base_url
            )
            return f"has no model {endpoint.model!r}", f"Check the model's name{path}."
        case Cause.RATE_LIMIT:
            wait = f"Wait {retry_after:.0f} seconds" if retry_after else "Wait"
            return "keeps limiting the rate", f"{wait} or lower `model.concurrency`, {again}"
        case Cause.LOADING:
            return "is still loading its model", f"Wait until it has, {again}"
        case Cause.UNREACHABLE:
            return (
                "cannot be reached",
                f"Start the server, or check its address and the network, {again}",
            )
        case Cause.TEMPERATURE:
            return "does not take this temperature", "Remove `model.temperature` from the config."
    return "does not answer chat calls at this address", "Check `base_url`: most end in /v1."
