"""Options by name, for `reports`. New code reads `Options` and the typed request."""

from dataclasses import dataclass
from typing import Any

from rocserve.planning.comparison import deciding_metrics
from rocserve.planning.options import Options
from rocserve.schemas.compare import CompareRequest


@dataclass(frozen=True, eq=False)
class Asked:
    options: Options

    def __getitem__(self, name: str) -> Any:
        return self.options.request.__dict__.get(name)

    @property
    def decisions(self) -> bool:
        return self.options.has_decisions

    @property
    def deciding(self) -> list[str]:
        assert isinstance(self.options.request, CompareRequest)
        return list(deciding_metrics(self.options.request, self.options))
