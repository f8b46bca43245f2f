"""`auto` on public instances beside the specialists, and ga, sa and de beside pygmo and mlrose-ky."""

import assignment
import coloring
import instances
import max_cut
import mlrose
import rosenbrock
import tsp

if __name__ == "__main__":
    arguments = instances.main(__doc__, max_cut.rows, tsp.rows, coloring.rows, assignment.rows)
    if instances.wanted(arguments, "rosenbrock"):
        rosenbrock.show(arguments)
    if instances.wanted(arguments, "mlrose"):
        mlrose.show(arguments, ["ga"])
