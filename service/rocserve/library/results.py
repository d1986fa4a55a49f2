"""An answer as a Python object: its members as attributes, its lists as frames, and its picture."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from rocserve.evaluation.figures import Profile
from rocserve.library.errors import InputError
from rocserve.pipeline import Job
from rocserve.render import PNG, SVG, TEXT, endings, media_types, render_answer, to_json
from rocserve.schemas.fields import COLUMN_FIELDS
from rocserve.schemas.requests import Fields

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure


class Record:
    """An object of the answer. A member is read as an attribute or by its name, and a curve's arrays are numpy's.

    >>> area = rocserve.roc(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1]).auc
    >>> area.value, area["value"], "low" in area
    (0.75, 0.75, True)
    """

    __module__ = "rocserve"

    def __init__(self, members: Mapping[str, Any]) -> None:
        self._members = members

    if not TYPE_CHECKING:  # A type checker would take any misspelt name for a member.

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            if name not in self._members:
                raise AttributeError(f"This result has no `{name}`. It has: {', '.join(self._members)}.")
            # Kept, so that a loop over `result.segments[i]` wraps the list once.
            member = self.__dict__[name] = self[name]
            return member

    def __getitem__(self, name: str) -> Any:
        return _wrapped(self._members[name])

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __dir__(self) -> list[str]:
        return [*self._members, *(name for name in dir(type(self)) if not name.startswith("_"))]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"Record({', '.join(f'{name}={_brief(member)}' for name, member in self._members.items())})"

    def to_dict(self) -> dict[str, Any]:
        """What the service's JSON parses to: plain lists, and None for what is undefined."""
        plain: dict[str, Any] = orjson.loads(to_json(self._members))
        return plain

    def table(self, name: str | None = None) -> "pl.DataFrame":
        """A list or a curve as a flat frame, with columns such as `auc.value`. Without a name, the estimates.

        >>> result = rocserve.roc(labels=[1, 0, 1, 0], scores=[0.9, 0.2, 0.3, 0.6], segments={"site": list("aabb")})
        >>> result.table("segments").select("value", "auc.value").rows()
        [('a', 1.0), ('b', 0.0)]
        """
        from rocserve.library.frames import frame_of

        return frame_of(self._members, name)


class Result(Record):
    """An endpoint's whole answer. It prints as a summary, and a notebook shows its picture too."""

    __module__ = "rocserve"

    def __init__(self, job: Job) -> None:
        super().__init__(job.answer())
        self._name = job.endpoint.name
        self._options = _without_columns(job.request)
        # Only the threshold's picture needs the rows again. Other results let go of them.
        self._job = job if self._name == "threshold" else None
        self._profile: Profile | None = None

    def __repr__(self) -> str:
        return self._rendered(TEXT).decode().rstrip()

    def __getstate__(self) -> dict[str, Any]:
        self._settled_profile()
        return self.__dict__

    def _repr_html_(self) -> str:
        from rocserve.render.html.templates import for_notebook
        from rocserve.render.text import summary

        tables = for_notebook(summary(self._name, self._options, self._members))
        if PNG not in media_types(self._name):
            return tables
        picture = b64encode(self._rendered(PNG))
        # It is drawn at 150 dots per inch, and a page counts 96.
        return f'{tables}<img alt="The same, drawn" style="zoom:0.64" src="data:image/png;base64,{picture.decode()}">'

    def _rendered(self, media_type: str) -> bytes:
        profile = self._settled_profile() if media_type in (PNG, SVG) else None
        return render_answer(self._name, self._options, self._members, media_type, profile)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the format that the ending names: `.json`, `.txt`, `.svg`, `.png`, or `.html` for a report."""
        file, offered = Path(path).expanduser(), endings(self._name)
        if file.suffix.lower() not in offered:
            raise InputError(f"For `{self._name}`, the file's name must end in one of {', '.join(offered)}.")
        file.write_bytes(self._rendered(offered[file.suffix.lower()]))

    def _settled_profile(self) -> Profile | None:
        if (job := self._job) is not None and job.plan is not None:
            self._profile, self._job = job.endpoint.profile(job.plan), None
        return self._profile

    def plot(self) -> "Figure":
        """The picture that the service draws, as a matplotlib figure.

        >>> figure = rocserve.roc(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1]).plot()
        >>> figure.axes[0].get_xlabel()
        'False positive rate'
        """
        if PNG not in media_types(self._name):
            raise InputError(f"`{self._name}` has no picture. Print the result, `save` it, or take a `table`.")
        from rocserve.render.plots import figure

        return figure(self._name, self._options, self._members, self._settled_profile())


def _without_columns(request: Fields) -> Fields:
    """The request with each of its columns emptied, so that it still tells which were sent."""
    sent = (name for name in (*COLUMN_FIELDS, "models") if getattr(request, name, None) is not None)
    return request.model_copy(update=dict.fromkeys(sent, ()))


def _wrapped(member: Any) -> Any:
    if isinstance(member, dict):
        return Record(member)
    if isinstance(member, list):
        return [_wrapped(item) for item in member]
    return member.item() if isinstance(member, np.generic) else member


def _brief(member: Any) -> str:
    is_long = isinstance(member, np.ndarray | list) and len(member) > 5
    return f"<{len(member):,} items>" if is_long else repr(_wrapped(member))
