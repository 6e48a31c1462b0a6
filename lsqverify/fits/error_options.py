"""--errors, --cluster and --lags, and how they bear on what a printout declares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from lsqverify.arguments import choice
from lsqverify.errors import InputError
from lsqverify.files.dataset import Dataset
from lsqverify.files.printouts.printout import Printout
from lsqverify.files.request import Request
from lsqverify.names import listed
from lsqverify.references.inference.estimators import ERRORS, FROM_MOMENTS


@dataclass(frozen=True)
class ErrorOptions:
    errors: str | None = None
    clusters: tuple[str, ...] = ()
    lags: int | None = None

    @classmethod
    def of(cls, errors: str | None, clusters: Sequence[str], lags: int | None) -> "ErrorOptions":
        """Clusters and lags each imply their kind of errors."""
        implied = {"cluster": bool(clusters), "HAC": lags is not None}
        spelt = {known.casefold(): known for known in ERRORS}
        kinds = {kind for kind, given in implied.items() if given}
        if errors is not None:
            kinds.add(choice(spelt.get(errors.casefold(), errors), "--errors", ERRORS))
        if len(kinds) > 1:
            raise InputError("--errors, --cluster and --lags ask for different errors. Choose one.")
        if len(clusters) > 2:
            raise InputError("Errors are clustered in one or two ways. Give --cluster no more.")
        return cls(min(kinds, default=None), tuple(clusters), lags)

    def needed_of(self, request: Request) -> Request:
        """With the rows and the groups that these errors are computed from."""
        is_robust = self.errors not in (None, *FROM_MOMENTS)
        return replace(request, groups=self.clusters, keep_rows=request.keep_rows or is_robust)

    def keywords(self, data: Dataset) -> dict[str, Any]:
        """For `Reference.inference`."""
        if self.errors == "cluster" and not self.clusters:
            raise InputError("--errors cluster needs --cluster COLUMN.")
        if self.errors == "HAC" and self.lags is None:
            raise InputError("--errors HAC needs --lags N.")
        groups = groups_of(data, self.clusters) or None
        return {"errors": self.errors or "classical", "groups": groups, "lags": self.lags}

    def applied(self, printouts: Sequence[Printout]) -> list[Printout]:
        """To each table that can have such errors, of which there must be one."""
        if self.errors is None:
            return list(printouts)
        able = [each for each in printouts if self._suits(each)]
        if not able:
            model, declared = printouts[0].model, printouts[0].declared
            stated = f"{' or '.join(declared.errors) or 'another kind of'} errors"
            stated += f" by {listed(model.clusters)}" if model.clusters else ""
            stated += "" if declared.lags is None else f" with {declared.lags} lags"
            raise InputError(
                f"--errors, --cluster or --lags contradicts {printouts[0].listing.place}, which "
                f"has {stated}. Leave the option out."
            )
        alone = len(able) == 1
        return [self._on(each, alone) if self._suits(each) else each for each in printouts]

    def _suits(self, printout: Printout) -> bool:
        stated = {name.casefold() for name in printout.model.clusters}
        given = {name.casefold() for name in self.clusters}
        lags = printout.declared.lags
        same_lags = self.lags is None or lags is None or self.lags == lags
        same_clusters = not (stated and given) or stated == given
        return self.errors in printout.declared.errors and same_lags and same_clusters

    def _on(self, printout: Printout, alone: bool) -> Printout:
        """Among several tables, it may be meant for another."""
        assert self.errors is not None
        declared = printout.declared
        lags = declared.lags if self.lags is None else self.lags
        others = () if alone else tuple(kind for kind in declared.errors if kind != self.errors)
        is_settled = alone and (self.errors != "HAC" or lags is not None)
        doubt = None if is_settled else declared.doubt
        return replace(
            printout,
            model=replace(printout.model, clusters=self.clusters or printout.model.clusters),
            declared=replace(declared, errors=(self.errors, *others), lags=lags, doubt=doubt),
        )


def groups_of(data: Dataset, clusters: Sequence[str]) -> tuple[Any, ...]:
    """The clusters come first among a Request's groups."""
    return tuple(data.codes.values())[: len(clusters)]
