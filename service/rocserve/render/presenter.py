"""The presenter: a response as typed entries, from which every output format is made. It computes no statistics.

Estimates are recognized by their shape, so a new metric, list or endpoint needs no change here. This is the one module
that looks at a response without knowing its type.
"""

from collections.abc import Callable, Mapping, Sequence
from math import isnan, nan
from typing import Any, Generic, NamedTuple, TypeGuard, TypeVar, cast

from rocserve.render import wording
from rocserve.schemas.binned import WithErrorBound
from rocserve.schemas.gaps import WithGaps
from rocserve.schemas.responses import Estimate, OfClass, OfSegment, Response, Verdict, WithTargets

# A response, or any object within one. Every TypedDict is a `Node`.
Node = Mapping[str, object]
E = TypeVar("E", bound=Estimate, covariant=True)
T = TypeVar("T")


class Segment(OfSegment, WithGaps, WithTargets):
    """The members that the segments of all endpoints share."""


class Common(Response, WithTargets, WithErrorBound, total=False):
    """The members that mean the same in every response that has them."""

    classes: list[OfClass]
    segments: list[Segment]
    verdict: Verdict
    ongoing: list[str]


def common(response: Node) -> Common:
    return cast(Common, response)


def sections(response: Node) -> dict[str, Common]:
    """The whole responses that a report holds, by name."""
    return {name: common(member) for name, member in response.items() if _is_response(member)}


def _is_response(member: object) -> TypeGuard[Node]:
    # The keys of `merged_labels` are the caller's classes, which can have any name.
    return isinstance(member, dict) and isinstance(member.get("task"), str) and "warnings" in member


class Scope(NamedTuple):
    """What an estimate is about. A member is None where it does not apply."""

    section: str | None = None
    model: str | None = None
    baseline: str | None = None
    segment: OfSegment | None = None
    of_class: OfClass | None = None
    period: str | None = None

    @property
    def part(self) -> OfSegment | OfClass | None:
        return self.of_class or self.segment

    @property
    def names(self) -> list[str]:
        """The scope in words, from the outside in. The models of a comparison are left for a sentence to name."""
        names = [
            self.period,
            self.segment and wording.segment(self.segment),
            self.of_class and f"class {wording.short_name(self.of_class['label'])}",
            self.model is not None and self.baseline is None and f"model {wording.short_name(self.model)}",
        ]
        return [name for name in names if isinstance(name, str)]

    def entering(self, item: Mapping[str, Any]) -> "Scope":
        """The scope within an item of a list. It is unchanged if the item is not a part, a model or a period."""
        if "conditions" in item and "data" in item:
            return self._replace(segment=cast(OfSegment, item if "by" in item else _as_segment(item)))
        if "label" in item and "data" in item:
            return self._replace(of_class=cast(OfClass, item))
        if "model" in item and "baseline" in item:
            return self._replace(model=item["model"], baseline=item["baseline"])
        if "start" in item:
            return self._replace(period=item["start"])
        is_model = "name" in item and "reason" not in item  # A skipped column has a name too.
        return self._replace(model=item["name"]) if is_model else self


def _as_segment(found_slice: Mapping[str, Any]) -> Node:
    by = " & ".join(dict.fromkeys(condition["by"] for condition in found_slice["conditions"]))
    return {**found_slice, "by": by, "value": wording.conditions(found_slice["conditions"], 1000)}


class Entry(NamedTuple, Generic[E]):
    """One estimate or difference. `path` leads to it from its scope, as in `auc`, `metrics/f1` or `gaps/recall`."""

    path: str
    estimate: E
    scope: Scope


def entries(response: Node) -> list[Entry[Estimate]]:
    """Every estimate and difference in a response, at any depth and in the response's order."""
    found: list[Entry[Estimate]] = []
    _collect(response, "", Scope(), found)
    return found


def _collect(node: Mapping[str, Any], prefix: str, scope: Scope, found: list[Entry[Estimate]]) -> None:
    for name, member in node.items():
        if isinstance(member, list) and member and isinstance(member[0], dict):
            for at, item in enumerate(member):
                inner = scope.entering(item)
                _collect(item, f"{prefix}{name}/{item.get('rate', at)}/" if inner is scope else "", inner, found)
        elif not isinstance(member, dict) or name in ("data", "columns_used", "left_out", "merged_labels"):
            continue
        elif "standard_error" in member and "value" in member:
            # A slice says in `metric` what its `estimate` and its `difference` measure.
            if "metric" in node:
                kind = "regressions" if node.get("against") == "baseline" else "gaps"
                name = {"estimate": node["metric"], "difference": f"{kind}/{node['metric']}"}.get(name, name)
            found.append(Entry(prefix + name, cast(Estimate, member), scope))
            if isinstance(member.get("ratio"), dict):
                found.append(Entry(f"{prefix}{name}_ratio", member["ratio"], scope))
        elif _is_response(member):
            _collect(member, "", scope._replace(section=name), found)
        elif name in ("model", "baseline"):  # The evidence of a veto: each side's own estimates.
            _collect(member, "", scope._replace(model=getattr(scope, name), baseline=None), found)
        elif "start" in member:
            _collect(member, "", scope._replace(period=name), found)
        else:
            _collect(member, f"{prefix}{name}/", scope, found)


def plain(path: str, value: float, scope: Scope, low: float = nan, high: float = nan) -> Entry[Estimate]:
    """An entry for a number that is no `Estimate` in its response, such as a point of a curve. NaN is undefined."""
    own, lower, upper = (None if isnan(number) else float(number) for number in (value, low, high))
    return Entry(path, {"value": own, "low": lower, "high": upper, "standard_error": None}, scope)


def smallest(listed: Sequence[T], most: int, key: Callable[[T], tuple[float, ...]]) -> list[T]:
    """The `most` items with the smallest keys, in their own order."""
    order = sorted(range(len(listed)), key=lambda at: key(listed[at]))
    return [listed[at] for at in sorted(order[:most])]


def estimates(result: Node) -> dict[str, Estimate]:
    """A result's own estimates by path, without those of its classes, segments, models or periods."""
    found: dict[str, Estimate] = {}
    for prefix in "", "metrics/", "within_groups/":
        members = cast("Node | None", result.get(prefix[:-1])) if prefix else result
        found |= {prefix + name: member for name, member in (members or {}).items() if is_estimate(member)}
    return found


def is_estimate(member: object) -> TypeGuard[Estimate]:
    return isinstance(member, dict) and "standard_error" in member


def value_at(result: Node, path: str) -> float | None:
    """The point estimate at a path such as `auc` or `metrics/f1`; None if it is absent or undefined."""
    return estimate["value"] if (estimate := estimates(result).get(path)) else None


def defined(result: Node) -> dict[str, Estimate]:
    return {path: estimate for path, estimate in estimates(result).items() if estimate["value"] is not None}


def follow(response: Node, pointer: str) -> tuple[Scope, str, object]:
    """The scope that a JSON Pointer leads into, the path from there, and the member itself, or None if it is absent."""
    scope, steps, node = Scope(), list[str](), cast(object, response)
    for step in pointer.split("/")[1:]:
        if isinstance(node, list) and step.isdecimal() and int(step) < len(node):
            if isinstance(node := node[int(step)], dict):
                scope, steps = scope.entering(node), []
        else:
            node = node.get(step) if isinstance(node, dict) else None
            steps.append(step)
    return scope, "/".join(steps), node
