"""What the commands `evaluate` and `score` share."""

from typing import Any, get_origin

from django.core.management import CommandParser

from analysis import formats
from analysis.offline import plan as plans
from analysis.results import offline_metrics
from core import commands
from core.errors import InputError
from core.tables import cells

_SHOWN = ("ndcg", "precision", "recall", "map", "mrr", "auc", "mae", "rmse", "coverage", "novelty")


class EvaluationCommand(commands.Command):
    settings: tuple[str, ...]
    """The fields of the plan that are options."""

    def add_arguments(self, parser: CommandParser) -> None:
        for name in self.settings:
            field = plans.Plan.model_fields[name]
            if get_origin(field.annotation) is list:
                more: dict[str, Any] = {
                    "action": "append",
                    "metavar": "ITEM",
                    "help": f"{field.description} May repeat.",
                }
            else:
                usual = "" if field.default is None else f" Default: {field.default}."
                more = {
                    "metavar": "METRIC" if name == "rank_by" else "N",
                    "help": f"{field.description}{usual}",
                }
            parser.add_argument(f"--{name.replace('_', '-')}", **more)
        for bound in ("least", "most"):
            parser.add_argument(
                f"--at-{bound}",
                action="append",
                default=[],
                metavar="METRIC=N",
                help="An acceptance threshold. May repeat.",
            )
        formats.add_argument(parser, formats.OF_REPORTS)
        parser.add_argument("--json", action="store_true")

    def plan(self, options: dict[str, Any], **more: Any) -> plans.Plan:
        values = {name: options[name] for name in self.settings} | more
        k = str(values.get("k") or plans.Plan().k)

        def metric(text: str) -> str:
            name, _, length = text.strip().lower().partition("@")
            if length not in ("", k):
                raise InputError(f"Lists have {k} items, so there is no {text}. Set --k to change that.")
            return name

        rules = dict[str, dict[str, Any]]()
        for bound in ("at_least", "at_most"):
            for text in options[bound]:
                name, _, value = text.partition("=")
                if (number := cells.number(value.strip())) is None:
                    raise InputError(f"Write the threshold {text!r} as METRIC=NUMBER, such as ndcg=0.2.")
                rules.setdefault(metric(name), {"metric": metric(name)})[bound] = number
        return plans.parse(
            values | {"thresholds": list(rules.values()), "rank_by": metric(values["rank_by"] or "ndcg")}
        )

    def table(self, figures: dict[str, dict[str, float | None]], k: int, verdicts: dict[str, bool]) -> str:
        """Return the main figures as columns of text."""
        every = (offline_metrics.label(name, k) for name in _SHOWN)
        labels = [
            label for label in every if any(of_key.get(label) is not None for of_key in figures.values())
        ]
        rows = [["", *labels, *(["passes"] if verdicts else [])]]
        for key, of_key in figures.items():
            values = ("–" if of_key.get(label) is None else f"{of_key[label]:.4f}" for label in labels)
            rows.append([key, *values, *(["yes" if verdicts[key] else "no"] if verdicts else [])])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
