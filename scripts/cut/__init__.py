"""The parts of scripts/cut-fixture."""
