"""A response as a Python object, with its fields as attributes, its lists as data frames, and its plot."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np
import orjson

from rocserve.endpoints import endpoint_named
from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.errors import InputError
from rocserve.render import PNG, SVG, TEXT, long_table, to_json, write
from rocserve.render.presenter import entries
from rocserve.schemas.fields import COLUMN_FIELDS
from rocserve.schemas.requests import Fields, Model

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Record:
    """A JSON object in a response. Read a field as an attribute or by key. A curve's fields are numpy arrays.

    >>> auc = rocserve.roc(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1]).auc
    >>> auc.value, auc["value"], "low" in auc
    (0.75, 0.75, True)
    """

    __module__ = "rocserve"

    def __init__(self, members: Mapping[str, Any]) -> None:
        self._members = members

    if not TYPE_CHECKING:  # Otherwise a type checker would accept any misspelt attribute.

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            if name not in self._members:
                raise AttributeError(f"This result has no `{name}`. It has: {', '.join(self._members)}.")
            # Cached, so that a loop over `result.segments[i]` wraps the list only once.
            member = self.__dict__[name] = self[name]
            return member

    def __getitem__(self, name: str) -> Any:
        return _wrap(self._members[name])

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
        """The record as the service's parsed JSON, with lists for arrays and None for undefined values."""
        plain: dict[str, Any] = orjson.loads(to_json(self._members))
        return plain

    def table(self, name: str | None = None) -> "pl.DataFrame":
        """Convert the list or curve called `name` to a table. Without a name, tabulate every estimate.

        Returns
        -------
        polars.DataFrame
            A row for each item or point, in which nested fields become columns such as `auc.value`. Without a name,
            the long table of docs/outputs.md, with a row for each estimate and difference.

        Examples
        --------
        >>> result = rocserve.roc(labels=[1, 0, 1, 0], scores=[0.9, 0.2, 0.3, 0.6], segments={"site": list("aabb")})
        >>> result.table("segments").select("value", "auc.value").rows()
        [('a', 1.0), ('b', 0.0)]
        """
        from rocserve.library.frames import frame_of, long_frame

        return long_frame(self._rows()) if name is None else frame_of(self._members, name)

    def flat(self) -> dict[str, float]:
        """Flatten the estimates for an experiment tracker, as in `mlflow.log_metrics(result.flat())`.

        Returns
        -------
        dict
            Each number of `table()` that is defined, under a key that MLflow and Weights & Biases accept.

        Examples
        --------
        >>> list(rocserve.roc(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1]).flat())
        ['auc', 'auc_low', 'auc_high', 'auc_standard_error']
        """
        return long_table.flat(self._rows())

    def _rows(self) -> list[long_table.LongRow]:
        return long_table.rows(entries(self._members))


class Result(Record):
    """An endpoint's whole response. It prints as a summary, and a notebook also shows its plot.

    Read more in the manual: docs/python.md.
    """

    __module__ = "rocserve"

    def __init__(self, endpoint: AnyEndpoint, request: Fields, plan: Any, response: Mapping[str, Any]) -> None:
        super().__init__(response)
        self._name = endpoint.name
        self._options = _without_columns(request)
        self._sections = {name: Result(*section, response[name]) for name, section in endpoint.sections(plan).items()}
        # Most plots do not need the rows again, and their results keep no reference to them.
        self._plan = plan if endpoint.plot_data else None
        self._kept_plot_data: object = None

    @property
    def _endpoint(self) -> AnyEndpoint:
        return endpoint_named(self._name)

    def __getitem__(self, name: str) -> Any:
        return self._sections.get(name) or super().__getitem__(name)

    def __repr__(self) -> str:
        return self._render(TEXT).decode().rstrip()

    def __getstate__(self) -> dict[str, Any]:
        self._plot_data()
        return self.__dict__

    def _repr_html_(self) -> str:
        from rocserve.render.html.templates import for_notebook

        tables = for_notebook(self._endpoint.summary(self._options, self._members))
        if not self._endpoint.painter:
            return tables
        plot = b64encode(self._render(PNG))
        # The PNG has 150 dots per inch, and CSS assumes 96.
        return f'{tables}<img alt="Plot of the result" style="zoom:0.64" src="data:image/png;base64,{plot.decode()}">'

    def _rows(self) -> list[long_table.LongRow]:
        return self._endpoint.rows(self._members)

    def _render(self, media_type: str) -> bytes:
        plot_data = self._plot_data() if media_type in (PNG, SVG) else None
        return self._endpoint.render(self._options, self._members, media_type, plot_data)

    def save(self, path: str | PathLike[str]) -> None:
        """Save the result in the format of the extension: .json, .txt, .md, .csv, .prom, .svg, .png or .html."""
        file, formats = Path(path).expanduser(), self._endpoint.suffixes
        if file.suffix.lower() not in formats:
            raise InputError(f"For `{self._name}`, the file's name must end in one of {', '.join(formats)}.")
        write(file, self._render(formats[file.suffix.lower()]))

    def _plot_data(self) -> object:
        if self._plan is not None and self._endpoint.plot_data:
            self._kept_plot_data, self._plan = self._endpoint.plot_data(self._plan), None
        return self._kept_plot_data

    @overload
    def plot(self, panel: str | None = None) -> "Figure": ...

    @overload
    def plot(self, panel: str | None = None, *, ax: "Axes") -> "Axes": ...

    def plot(self, panel: str | None = None, *, ax: "Axes | None" = None) -> "Figure | Axes":
        """Draw the plot that the service returns as SVG or PNG, or one of its panels.

        Parameters
        ----------
        panel
            The name of one panel, such as "roc", to draw without headings, verdicts or notes. See docs/outputs.md.
            A report draws it from the first section that has it.
        ax
            The axes to draw the panel on, in matplotlib's current style. The panel is by default the first.

        Returns
        -------
        matplotlib.figure.Figure or matplotlib.axes.Axes
            A new figure, which can be changed or saved; or `ax`, if it was given.

        Examples
        --------
        >>> figure = rocserve.roc(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1]).plot()
        >>> figure.axes[0].get_xlabel()
        'False positive rate'
        """
        from rocserve.render import plots

        if panel is None and ax is None:
            return plots.figure(*self._drawing())
        axes = plots.new_axes() if ax is None else ax
        names: list[str] = []
        for result in self._sections.values() or [self]:
            names += plots.draw_panel(axes, panel, *result._drawing())
            if names and panel in (None, *names):
                return cast("Figure", axes.figure) if ax is None else ax
        known = ", ".join(dict.fromkeys(names)) or "none"
        raise InputError(f"panel: This result has no panel {panel!r}. It has: {known}.")

    def _drawing(self) -> tuple[Callable[..., None], Fields, Mapping[str, Any], object]:
        """The endpoint's painter, and its arguments."""
        if self._sections:
            raise InputError('A report has several plots. Name a panel, as in `plot("roc")`, or plot one section.')
        if not (painter := self._endpoint.painter):
            raise InputError(f"`{self._name}` has no plot. Print the result, or call `save` or `table`.")
        return resolve_name(painter), self._options, self._members, self._plot_data()


def _without_columns(request: Fields) -> Fields:
    """A copy of the request whose columns are empty. It frees the data, but still shows which columns were given."""
    fields = vars(request)
    emptied: dict[str, Any] = {name: () for name in COLUMN_FIELDS if fields.get(name) is not None}
    if models := fields.get("models"):
        emptied["models"] = [Model(name=model.name) for model in models]
    return request.model_copy(update=emptied)


def _wrap(member: Any) -> Any:
    if isinstance(member, dict):
        return Record(member)
    if isinstance(member, list):
        return [_wrap(item) for item in member]
    return member.item() if isinstance(member, np.generic) else member


def _brief(member: Any) -> str:
    is_long = isinstance(member, np.ndarray | list) and len(member) > 5
    return f"<{len(member):,} items>" if is_long else repr(_wrap(member))
