"""What a JSON pointer into an answer leads to, in words."""

from dataclasses import dataclass
from typing import Any

from rocserve.render import wording
from rocserve.render.wording import Result


@dataclass(frozen=True)
class Place:
    """`within` names the segment, class, period or model on the way, and `member` is the path from the last of those.

    `owner` is that last one itself, and `target` is what the pointer ends at, if it is there.
    """

    within: list[str]
    owner: Result
    member: str
    target: Any


def follow(answer: Result, pointer: str) -> Place:
    within: list[str] = []
    steps: list[str] = []
    owner = answer
    node: Any = answer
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


def _name(item: Result) -> str:
    """Empty for a comparison, whose two models a sentence names better."""
    if "by" in item:
        return wording.segment(item)
    if "label" in item:
        return f"class {wording.short_name(item['label'], 40)}"
    if "name" in item:
        return f"model {wording.short_name(item['name'], 40)}"
    return item.get("start") or ""
