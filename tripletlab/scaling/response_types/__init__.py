"""How what an observer feels becomes an answer. To add a kind, list it in `RESPONSE_TYPES`."""

from tripletlab.scaling.response_types.base import Graded, ResponseType
from tripletlab.scaling.response_types.choice import Choice
from tripletlab.scaling.response_types.rating import Rating

__all__ = ["RESPONSE_TYPES", "Choice", "Graded", "Rating", "ResponseType"]

RESPONSE_TYPES: dict[str, ResponseType] = {
    "choice": Choice(),
    "rating": Rating(),
}
