"""What scripts/physics-report is made of."""
