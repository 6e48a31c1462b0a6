"""A formula as it was written, before anything has a shape."""

from typing import NamedTuple

SHORTEN = "Use smaller powers, fewer brackets and shorter products."
TIGHT = "tight"
"""The sign of a product whose factors touch, as in 2n."""


class Node(NamedTuple):
    """A product's arguments are "factor" nodes, each labelled with the sign that precedes it."""

    op: str
    args: tuple["Node", ...] = ()
    label: str = ""

    def walk(self) -> list["Node"]:
        return [*(part for arg in self.args for part in arg.walk()), self]


ZERO = Node("number", label="0")


def apply(op: str, *args: Node, label: str = "") -> Node:
    return Node(op, args, label)


def multiplied(*factors: Node) -> Node:
    return Node("product", tuple(apply("factor", factor, label="*") for factor in factors))


def divided(top: Node, bottom: Node) -> Node:
    return apply("product", apply("factor", top, label="*"), apply("factor", bottom, label="/"))


def grid(rows: list[list[Node]]) -> Node:
    return Node("grid", tuple(Node("cells", tuple(row)) for row in rows))
