"""The specs of questions and questionnaires. A module that is added to this folder is found by itself."""

from core.registry import import_modules

# Menus list the types in this order, and any others after them.
import_modules(__name__, first=("likert", "slider", "options", "number", "text"))
