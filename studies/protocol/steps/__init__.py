"""The specs of steps. A module that is added to this folder is found by itself."""

from core.registry import import_modules

# Menus list the types in this order, and any others after them.
import_modules(
    __name__,
    first=("text", "survey", "block", "elicit", "choose", "rate", "rank", "compare", "reveal", "prototype"),
)
