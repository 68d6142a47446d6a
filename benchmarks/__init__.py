"""Each module regenerates one group of the figures in docs/. Run as `python -m benchmarks.NAME DATA`."""
