"""Runs programs for the tests. pyproject.toml puts this folder on their path."""

import subprocess


def completed(*command, status=0, timeout=900, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def output_of(*command, status=0, **options):
    """Standard output, or standard error if it is meant to fail."""
    done = completed(*command, status=status, **options)
    return done.stderr if status else done.stdout
