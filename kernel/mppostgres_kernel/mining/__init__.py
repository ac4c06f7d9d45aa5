"""Discords and motifs."""

from .discords import discord_score, top_discords
from .motifs import Motif, top_motifs
from .pruned import Discord, find_discords
from .ranking import pick_apart

__all__ = ["Discord", "Motif", "discord_score", "find_discords", "pick_apart", "top_discords", "top_motifs"]
