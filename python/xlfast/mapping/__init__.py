"""Fitting maps that bring embedding tables into one space."""
