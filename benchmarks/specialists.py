"""`auto` on public instances beside the specialists, and ga, sa and de beside pygmo and mlrose-ky."""

import assignment
import coloring
import harness
import instances
import max_cut
import mlrose
import rosenbrock
import tsp


def main():
    parser = harness.parser(__doc__, data=True, seeds=5)
    arguments = parser.parse_args()
    table = harness.Table(*instances.HEADINGS)
    for family in (max_cut, tsp, coloring, assignment):
        for row in family.rows(arguments):
            table.row(*row)
    rosenbrock.show(arguments)
    mlrose.show(arguments, ["ga"])


if __name__ == "__main__":
    main()
