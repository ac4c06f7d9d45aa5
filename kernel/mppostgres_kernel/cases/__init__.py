"""Whole answers to two industrial questions: which meters were swapped, and when a machine ran."""
