"""The benchmarks' formats for QUBOs, graphs and quadratic assignment."""
