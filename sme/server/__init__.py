"""The HTTP interface. `app.serve` starts it.

A request becomes a job (`jobs`), which borrows a process (`pool`, `worker`) to read its graphs and
to compute. Graphs, results and jobs are kept in the data folder (`store`, `graphs`).
"""
