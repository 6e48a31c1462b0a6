"""Answers as other tools print them."""
