"""One file for each measure, named as the library's function: its options, formula and result.

`shared.declaration` makes the function from these. The command, the route, the client's method and
the networkx function find the measure in the `registry`.
"""
