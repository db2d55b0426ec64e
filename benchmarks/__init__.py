"""Speed, memory and accuracy figures. `python -m benchmarks --help` tells how to run them."""
