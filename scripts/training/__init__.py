"""The parts of scripts/train."""
