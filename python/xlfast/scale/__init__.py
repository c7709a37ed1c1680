"""Searches that are larger than memory, or than one machine."""

from xlfast.scale.searches import csls, search_files, topk, topk_both

__all__ = ["csls", "search_files", "topk", "topk_both"]
