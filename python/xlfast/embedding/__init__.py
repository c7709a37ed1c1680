"""Training word and phrase vectors on tokenised text."""
