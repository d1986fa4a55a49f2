"""What a JSON pointer into an answer leads to, in words."""

from dataclasses import dataclass
from typing import Any

from rocserve.render import wording
from rocserve.render.wording import JsonObject


@dataclass(frozen=True)
class Place:
    within: list[str]
    """The names of the segments, classes, periods or models on the way."""
    owner: JsonObject
    """The last list item on the way, or else the answer."""
    member: str
    """The path from `owner`."""
    target: Any
    """What the pointer ends at; None if it is not there."""


def follow(response: JsonObject, pointer: str) -> Place:
    within: list[str] = []
    steps: list[str] = []
    owner = response
    node: Any = response
    for step in pointer.split("/")[1:]:
        if isinstance(node, list) and step.isdecimal() and int(step) < len(node):
            node = node[int(step)]
            if isinstance(node, dict):
                within += filter(None, [_name(node)])
                owner, steps = node, []
        else:
            node = node.get(step) if isinstance(node, dict) else None
            steps.append(step)
    return Place(within, owner, "/".join(steps), node)


def _name(item: JsonObject) -> str:
    """Empty for a comparison, whose two models a sentence names better."""
    if "by" in item:
        return wording.segment(item)
    if "label" in item:
        return f"class {wording.short_name(item['label'], 40)}"
    if "name" in item:
        return f"model {wording.short_name(item['name'], 40)}"
    return item.get("start") or ""
