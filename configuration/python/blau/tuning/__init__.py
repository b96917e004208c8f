"""Tunes the thresholds of a menu. `scans` is the place to start reading."""
