"""Merge two descriptions of one video without losing manual edits."""
