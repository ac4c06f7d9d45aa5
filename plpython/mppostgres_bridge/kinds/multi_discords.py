"""Discords over several channels."""

from functools import partial

from mppostgres_kernel.questions.multi_findings import multi_discords

from ..multi_findings import mine_channels
from .multi_profile import pairs

__all__ = ["mine", "pairs"]

mine = partial(mine_channels, multi_discords)
