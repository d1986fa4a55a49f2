"""The estimates in a result, found by their shape."""

from rocserve.render.wording import JsonObject


def estimates(result: JsonObject) -> dict[str, JsonObject]:
    """A result's own estimates, each under its path, such as `auc` or `metrics/f1`."""
    return {path: member for path, member in _members(result).items() if "standard_error" in member}


def defined(result: JsonObject) -> dict[str, JsonObject]:
    return {path: estimate for path, estimate in estimates(result).items() if estimate["value"] is not None}


def differences(comparison: JsonObject) -> dict[str, JsonObject]:
    """A comparison's differences, likewise."""
    return {path: member for path, member in _members(comparison).items() if "verdict" in member}


def _members(result: JsonObject) -> dict[str, JsonObject]:
    members = dict(result)
    for parent in ("metrics", "within_groups"):
        members |= {f"{parent}/{name}": member for name, member in (result.get(parent) or {}).items()}
    return {path: member for path, member in members.items() if isinstance(member, dict) and "value" in member}
