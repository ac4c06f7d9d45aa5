"""Discords and motifs."""

from mppostgres_kernel.mining.discords import discord_score, top_discords
from mppostgres_kernel.mining.motifs import Motif, top_motifs
from mppostgres_kernel.mining.pruned import Discord, find_discords
from mppostgres_kernel.mining.ranking import pick_apart

__all__ = ["Discord", "Motif", "discord_score", "find_discords", "pick_apart", "top_discords", "top_motifs"]
