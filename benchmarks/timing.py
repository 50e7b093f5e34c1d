"""What the benchmarks share: CPU timing, and Markdown tables."""

import time


def cpu_seconds(work, repeats=1):
    """The least CPU time of `work()`. It must build its objects afresh, since answers are cached."""
    best = float("inf")
    for _ in range(repeats):
        started = time.process_time()
        work()
        best = min(best, time.process_time() - started)
    return best


def print_table(header, rows):
    """Rows are printed as they come, and floats to three digits."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(f'{cell:.3g}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)
    print()
